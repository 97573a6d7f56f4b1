// Writes .xlsx workbooks for tests, including ones that no spreadsheet program would write.
import { crc32, deflateRawSync } from 'node:zlib';

/** A string, a number, a blank, a number with a format code, or the attributes and content of a `<c>` element. */
export type TestCell =
  | string
  | number
  | null
  | { value: number; format: string }
  | { attributes?: string; xml: string };

export interface TestSheet {
  name?: string;
  hidden?: boolean;
  rows: TestCell[][];
  /** The number of the first row. */
  from?: number;
  /** XML that follows the cells. */
  after?: string;
}

const escaped = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const RELATION = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

export function workbookParts(sheets: TestSheet[], settings = ''): Record<string, string> {
  const strings: string[] = [];
  const formats = ['General'];
  const cellXml = (cell: TestCell, reference: string) => {
    if (cell === null) return '';
    if (typeof cell === 'string') return `<c r="${reference}" t="s"><v>${strings.push(cell) - 1}</v></c>`;
    if (typeof cell === 'number') return `<c r="${reference}"><v>${cell}</v></c>`;
    if ('xml' in cell) return `<c r="${reference}" ${cell.attributes ?? ''}>${cell.xml}</c>`;
    return `<c r="${reference}" s="${formats.push(cell.format) - 1}"><v>${cell.value}</v></c>`;
  };
  const sheetParts = sheets.map(({ rows, from = 1, after = '' }, index) => {
    const data = rows.map(
      (cells, at) =>
        `<row r="${from + at}">${cells.map((cell, column) => cellXml(cell, String.fromCharCode(65 + column) + (from + at))).join('')}</row>`,
    );
    return [
      `xl/worksheets/sheet${index}.xml`,
      `<worksheet><sheetData>${data.join('')}</sheetData>${after}</worksheet>`,
    ];
  });
  const relation = (id: string, type: string, target: string) =>
    `<Relationship Id="${id}" Type="${RELATION}/${type}" Target="${target}"/>`;
  const listed = sheets.map(
    ({ name = 'Sheet1', hidden }, index) =>
      `<sheet name="${name}" r:id="s${index}"${hidden ? ' state="hidden"' : ''}/>`,
  );
  const relations = [
    ...sheets.map((_, index) => relation(`s${index}`, 'worksheet', `worksheets/sheet${index}.xml`)),
    relation('t', 'sharedStrings', '/xl/sharedStrings.xml'),
    relation('f', 'styles', 'styles.xml'),
  ];
  const codes = formats.map((code, index) => `<numFmt numFmtId="${164 + index}" formatCode="${escaped(code)}"/>`);
  const styles = formats.map((_, index) => `<xf numFmtId="${164 + index}"/>`);
  return {
    'xl/workbook.xml': `<workbook xmlns:r="${RELATION}">${settings}<sheets>${listed.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${relations.join('')}</Relationships>`,
    'xl/sharedStrings.xml': `<sst>${strings.map((text) => `<si><t>${escaped(text)}</t></si>`).join('')}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
    ...Object.fromEntries(sheetParts),
  };
}

/** `declared` replaces the unpacked size that the zip states for a part. */
export function zip(parts: Record<string, string>, declared: Record<string, number> = {}) {
  const files: Buffer[] = [];
  const directory: Buffer[] = [];
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  for (const [path, text] of Object.entries(parts)) {
    const [name, content] = [Buffer.from(path), Buffer.from(text)];
    const packed = deflateRawSync(content);
    const facts = Buffer.concat([
      Buffer.from([20, 0, 0, 0, 8, 0]),
      words(0, crc32(content), packed.length, declared[path] ?? content.length, name.length),
    ]);
    directory.push(
      words(0x02014b50),
      Buffer.from([20, 0]),
      facts,
      Buffer.alloc(10),
      words(Buffer.concat(files).length),
      name,
    );
    files.push(words(0x04034b50), facts, name, packed);
  }
  const [body, index] = [Buffer.concat(files), Buffer.concat(directory)];
  const end = words(0x06054b50, 0, Object.keys(parts).length * 0x10001, index.length, body.length);
  return Buffer.concat([body, index, end, Buffer.alloc(2)]);
}

export function xlsx(...sheets: TestSheet[]) {
  return zip(workbookParts(sheets));
}
