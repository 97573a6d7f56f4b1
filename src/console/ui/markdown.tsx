// Shows a model's Markdown. The parser's tokens become elements from a fixed list, so no text ever becomes HTML.
import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChildren, h, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';

/** Longer text is shown as it is, because it is parsed again for each piece that a model adds. */
const PARSED_CHARS = 100_000;
const PLAIN_TAGS = new Set(['p', 'ul', 'li', 'blockquote', 'thead', 'tbody', 'tr', 'strong', 'em', 's']);

const parser = new MarkdownIt({ html: false, breaks: true, linkify: true });
// Otherwise a file name such as `notes.md` becomes a link.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = isSafeLink;

/** A relative address is not safe either, since it would lead into the console or the API. */
export function isSafeLink(url: string): boolean {
  return /^(?:https?:\/\/|mailto:)/i.test(url);
}

export function OutsideLink(props: { href: string; class?: string; children: ComponentChildren }): JSX.Element {
  return <a {...props} title={props.href} target="_blank" rel="noopener noreferrer" />;
}

export function Markdown({ text }: { text: string }): JSX.Element {
  const content = useMemo(() => {
    if (text.length > PARSED_CHARS) return <p class="text">{text}</p>;
    return isJson(text) ? <pre tabIndex={0}>{text}</pre> : toNodes(parser.parse(text, {}));
  }, [text]);
  return <div class="markdown">{content}</div>;
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function toNodes(tokens: Token[]): ComponentChildren[] {
  const open: { token: Token; siblings: ComponentChildren[] }[] = [];
  let nodes: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting === 0) nodes.push(leaf(token));
    else if (token.nesting === 1) {
      open.push({ token, siblings: nodes });
      nodes = [];
    } else {
      const parent = open.pop();
      // The parser does not limit how deep emphasis nests, and rendering recurses.
      parent?.siblings.push(open.length < 40 ? branch(parent.token, nodes) : nodes.flat());
      nodes = parent?.siblings ?? nodes;
    }
  }
  return nodes;
}

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case 'inline':
      return toNodes(token.children ?? []);
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return <pre tabIndex={0}>{token.content}</pre>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    case 'image':
      // Loading an image would send whatever the model put in its address.
      return branch(token, [`Image: ${token.content || 'no description'}`]);
    default:
      return token.content;
  }
}

function branch(token: Token, children: ComponentChildren[]): ComponentChildren {
  const { tag } = token;
  const attribute = (name: string): string => String(token.attrGet(name) ?? '');
  if (token.hidden) return children;
  if (PLAIN_TAGS.has(tag)) return h(tag, null, children);
  switch (tag) {
    case 'a':
    case 'img': {
      const href = attribute('href') || attribute('src');
      return isSafeLink(href) ? <OutsideLink href={href}>{children}</OutsideLink> : children;
    }
    case 'ol':
      return <ol start={Number(attribute('start') || 1)}>{children}</ol>;
    case 'table':
      return (
        <div class="scrolls" tabIndex={0}>
          <table>{children}</table>
        </div>
      );
    case 'th':
    case 'td':
      return h(tag, { class: /right|center/.exec(attribute('style'))?.[0] }, children);
    default:
      // A heading in an answer is no part of the page's outline.
      return token.type === 'heading_open' ? <p class="heading">{children}</p> : children;
  }
}
