import type { Mention } from './vocabulary.js';

/**
 * The classes of words that give a sentence its shape. The reader's rules speak only of these classes, so a new way of
 * saying something needs a word here and no new rule. The text is folded: no accents, and no apostrophe in "n't".
 */
const CLASSES = {
  /** Negates a verb. */
  not: `not, never, dont, doesnt, didnt, wont, cant, cannot, mustnt, shouldnt, wouldnt, couldnt, isnt, arent, havent,
    under no circumstances, at no point, on no account, nicht, pas, nao, niet`,
  /** Negates a noun. */
  no: `no, nope, not one for, neither, nothing, none, nowhere, nobody, kein, keine, keinen, keinem, keiner, nichts, aucun, aucune, rien,
    nada, ningun, ninguna, niente, nessun, nessuna, nenhum, nenhuma, geen`,
  /** As often part of a description as an instruction. */
  without: 'without, sans, minus, zero, non, free of, free from, ohne, senza, zonder',
  except: `except, excepting, other than, rather than, instead of, as opposed to, apart from, aside from, anything but,
    everything but, anywhere but, everywhere but, all but, barring, outside, with the exception of, ausser, sauf, excepto,
    exceto, tranne, behalve`,
  /** Rules out what follows it, or else what it is said of. */
  ban: `exclude, excludes, excluded, excluding, exclusion, exclusions, excl, avoid, avoids, avoided, avoiding, avoidance,
    block, blocks, blocked, blocking, blocklist, blocklisted, block list, blacklist, blacklisted, black list, denylist,
    deny list, ban, bans, banned, prohibit, prohibits, prohibited, forbid, forbids, forbidden, disallow, disallowed, barred,
    skip, skipping, omit, omitted, omitting, suppress, suppressed, veto, vetoed, nix, shun, away from, far from, clear of,
    opt out, negative keyword, negative keywords, negative targeting, negatively target, negatives, anti target, off limits,
    off the table, off brand, off brief, out of scope, out of bounds, out of the question, no go, no no, no nos, refrain from, hold off on, pulled out of, withdrawn from, hard no, hard pass, zero tolerance,
    no thanks, no way, non starter, deal breaker, dealbreaker, dealbreakers, red line, red lines, unsuitable, inappropriate,
    unacceptable, unwanted, ineligible, taboo, rejected, wide berth, a miss, swerve, ruling out, already covered,
    covered elsewhere, handled elsewhere, handled separately, handled in house, handled by another, bought elsewhere,
    bought separately, covered by another, policy bars, bars us, bars any, bars marketing, bars advertising, preclude, precludes,
    verboten, outlawed, disqualified, disqualification, disqualifies, off the menu, off the plan, off the list, off the cards, policy against,
    rule against, rules against, dont bother with, not bother with, steer around, stay off, vermeiden, ausschliessen, ausgeschlossen, eviter, exclure, evitar, excluir,
    evitare, escludere, vermijd`,
  /** Rules something out only as a command: compare "drop the news pages" with "drop a dress size". */
  dismiss: `drop, remove, removed, cut, ditch, scrap, lose, kill, ignore, forget, reject, rejects, refuse, refuses, hate,
    hates, dislike, dislikes, deny, eliminate, dodge, bypass, pass on, rid of, carve out, weed out, less, fewer, stop, minimise, minimize, deprioritise, deprioritize,
    wary, worried, concerned, nervous, uncomfortable, uneasy, allergic, averse, beware`,
  /** Rules something out after a `keep` word or a `be` word: "leave news out", "news is out". */
  particle: 'out, off',
  keep: 'keep, keeps, keeping, kept, leave, leaving, left, stay, stays, staying, stayed, rule, rules, ruled, filter, filtered, take, count, strip, screen',
  /** Rules out a channel or a sensitive subject, but of other things it is sales talk: "tired of bad sleep?" */
  spurn: `too expensive, too pricey, too dear, too costly, too much, overpriced, out of budget, out of reach, impossible,
    irrelevant, pointless, useless, no use, waste, wasted, flopped, bombed, tanked, failed, underperformed, done with, had enough,
    had our fill, tired of, sick of, taken care of, lack, lacks, lacking, spare us, hold back, be a disaster,
    need not apply, draw the line, draws the line, last thing, trouble, backlash, pulls, have a fit, for another time, burned, burnt,
    quit, gave up, given up, were over, we re over, we are over, too far, has to go, sit this one out, sent back, bounced, thrown out, turned down,
    third rail, hit the roof, fired, opposite, bad fit, poor fit, bad look, terrible look, wrong fit,
    be ignored, binned, discarded, declined, refused, disregarded, beyond our, unaffordable, covered in house, done in house, furthest thing`,
  /** Shows unease, which is enough to rule out a sensitive subject. */
  wary: `worry, worries, concern, concerns, careful, cautious, frowns, embarrass, damage, harm, harmful,
    sensitive, sensitivity, risk, risky, unsafe, problem, problematic, issue, bad, wrong, toxic,
    company policy, our policy, brand policy, client policy, brand guidelines, flagged, complained, complaints,
    against, opposed, objects, anti, distance, separate, separation, restrict, restricted, restriction, restrictions`,
  /** Condemns the inventory that it is said of, but may describe anything else: "a terrible murder". */
  verdict: `terrible, awful, horrible, dreadful, disastrous, nightmare, upset, offend, offends, offensive, angry, furious, unhappy, horrified,
    appalled, twitchy, jumpy, jittery, skittish, squeamish, anxious, afraid, scared, scares, fear, fears, nervous, uncomfortable, uneasy, clash, clashes,
    conflicts, contradicts, undermine, undermines, breach, breaches, violate, violates, illegal, tasteless, distasteful, tacky, jarring, awkward,
    embarrassing, damaging, dangerous, controversial, divisive, incompatible, beneath, hurt, hurts, tarnish, cheapen, cheapens, turn off, hard line, mistake, liability, poison, ugly`,
  /** After a negation, these make it a figure of speech: "not only", "never miss", "no fees". */
  idiom: `only, just, limited, sure, miss, misses, forget, wait, stop, beat, resist, enough, matter, longer, later, earlier,
    fewer, too, such thing, says, beats, better, run out, average, ordinary, typical, another, one, time, doubt, wonder, hassle, fuss, fee, fees, charge, charges, commission, contract, contracts, deposit,
    everything, limited to, restricted to, confined to, wedded, tied, insist, fail, fails, disappoints, let us down, works like,
    added, brainer, go wrong, hurt, rush, worries, strings, catch, compromise, minimum, cap, limit, limits`,
  /** After a negation, these say that something does not matter: "we don't mind", "not required". */
  lenient: `mind, fussy, fussed, bothered, picky, required, requirement, essential, necessary, necessarily, mandatory, priority, focus, crucial, critical, vital, important, must, a must, worries,
    have to, has to, need to, preference, objection, objections, problem, issue, concern, concerns, restriction,
    restrictions, opposed, averse, against`,
  /** Approves of something. */
  ok: `ok, okay, fine, allowed, accepted, acceptable, permitted, welcome, wanted, needed, suitable, appropriate, fit, work,
    works, option, relevant, right, good, target, audience, interest, approved, converted, considered, qualify, qualifies, tolerated, eligible, happy, scope, plan, table, cards`,
  /** The buyer or the advertiser, speaking of itself. */
  voice: 'we, i, us, our, my, client, brand, advertiser, company, campaign, agency, please, pls, plz',
  want: `want, wants, wanting, need, needs, looking, seeking, seek, like, likes, love, loves, prefer, prefers, target,
    targets, targeting, reach, reaching, focus, aim, aimed, interested, into, include, promote, promoting, launch,
    launching, sell, sells, selling, advertise, advertising, enjoy, enjoys, follow, follows, watch, watches, play, give, find`,
  /** Speaks of where ads run, which marks a negation as an instruction to the seller. */
  placement: `content, inventory, placement, placements, programming, programmes, programs, shows, site, sites, page, pages, section, sections,
    channels, environment, environments, context, contexts, coverage, stories, articles, titles, topics, categories,
    products, packages, anything, something, anywhere, media, ads, adjacent, adjacency, adjacencies, next to, near, alongside,
    beside, around, seen, showing, show up, turn up, end up, appear, appearing, run, serve, served, place, placed, shown, include, advertise, associated, related, stuff`,
  people: `people, folks, fans, lovers, enthusiasts, audience, audiences, viewers, readers, listeners, users, customers,
    consumers, buyers, households, residents, players, anyone, those, they, you`,
  /** Starts a description of the goods or of their users. */
  relative: 'that, which, who, whose, help, helps, helping, how, lets',
  be: 'is, are, be, was, were, isnt, arent, remains, remain, being, been',
  auxiliary: 'do, does, did, can, will, would, should, must, may, to, rather, dont, doesnt, cant, wont, cannot, never',
  article: 'a, an, our, my, their, its, this',
  and: 'and, or, nor, und, oder, noch, ou, ni, et',
  /** Ends a clause, as punctuation does. */
  connective: 'but, so, because, since, however, although, though, whereas, while, unless, otherwise, aber, mais, pero',
  examples: 'such as, including, incl, especially, particularly, namely, eg, e g, ie, i e, for example, for instance',
  /** Carries an exclusion over to what follows: "news is out, and so is dating". */
  ditto: 'so is, so are, as is, as are, neither is, neither are, nor is, nor are, same for, same with, same goes for',
  /** Carries an exclusion over from the sentence before. */
  likewise: 'or, nor, same, ditto, likewise, that includes, this includes, that means, that goes',
  only: `only, exclusively, solely, strictly, purely, entirely, limited to, restricted to, confined to,
    stick to, stick with, sticking to, sticking with, just need, just want, just after, a pure, nur,
    ausschliesslich, uniquement, seulement, exclusivement, solo, solamente, exclusivamente, apenas, somente, alleen`,
  /** Says that the channel, place or delivery type beside it is the only one, on whichever side it stands. */
  sole: `nothing else, nowhere else, or nothing, nothing more, the whole plan, the whole buy, no exceptions, the extent of, only channel, only channels,
    only format, only formats, only medium, only media, only market, only markets, only country,
    only option, only asset, only assets, only creative, is all we, are all we, all we have,
    all we can, all we want, all we want to see, is all that, all we need, whole budget, entire budget, all of the budget, all spend, full stop,
    end of story, or bust, only unit, only units, only thing, only place, only way`,
  /** Stands for something that has just been named. */
  pronoun: 'it, them, that, those, these, there',
  must: `must, have to, has to, need to, needs to, got to, required, require, requires, requirement, mandatory, essential,
    non negotiable, insist, insists, compulsory, prerequisite, obligatory, imperative, hard requirement, firm requirement, must have, a must`,
  optional: `ideally, prefer, prefers, preferred, preferably, preference, if possible, where possible, if available,
    nice to have, bonus, optional, open to, maybe, perhaps, possibly, consider, mainly, mostly, primarily, especially`,
  /** Shows that a place is where the advertiser sits, or where it is not advertising yet. */
  aside: `headquartered, headquarters, hq, head office, office, offices, our agency, founded, born, colleagues, might, may expand,
    could expand, next year, last year, later, eventually, phase two, phase 2, down the line`,
  /** Shows that a clause is about an earlier campaign. */
  past: 'last year, last time, last quarter, last campaign, previously, historically, in the past, until now',
  /** The business of a media plan, which says nothing of its subject. */
  admin: `kpi, kpis, measurement, measure, measured, lift, brand lift study, brand study, lift study, case study,
    attribution, verification, tags, tracking, pixel, pixels, benchmark, benchmarks, metrics, report, reports, dashboard,
    weekly reporting, invoice, invoices, billing, payment terms, cancellation, deadline, due, eod, eow, cob, asap, rfp,
    proposal, proposals, respond, response, reply, send, submit, attached, attachment, specs, spec, avails, rate card,
    media kit, deck, screenshots, pacing, frequency cap, makegoods, added value, flight dates, questions, call, meeting,
    contact, confidential, recipient, unsubscribe, regards, sincerely, let me know, sign off, legal review, approval`,
  date: `january, february, march, april, may, june, july, august, september, october, november, december, jan, feb, mar,
    apr, jun, jul, aug, sep, sept, oct, nov, dec, q1, q2, q3, q4, h1, h2, monday, tuesday, wednesday, thursday, friday,
    next, early, late, mid, during, between, until, till, throughout, over, all, this, now`,
  number: `one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen, fourteen, fifteen, sixteen,
    seventeen, eighteen, nineteen, twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety`,
  /** Vocabulary terms that have an everyday sense as well. */
  ambiguous: `running, study, studying, learn, learning, learnings, book, live, home, house, series, review, course, store,
    style, markets, reporting, management, manager, executive, energy, legal, compliance, portfolio, shares, performance,
    creative, marketing, business, industry, corporate, job, team, lesson, degree, trailer, driver, vehicle, property,
    properties, network, forecast, community, relationship, appetite, culture, design, headline, headlines, payment,
    invoicing, audit, analytics, innovation, healthy, organic, flights, email, phone, mobile, app, custom, comments, deals,
    shop, art, war, gift, chat, bet, odds, game, planet, vast, wrap, bold, vertical, couple, family, summer, winter,
    band, bands, transit, festivals, clinic, investment, stores, sticky, guarantee, reserve, evening`,
};

export type WordClass = keyof typeof CLASSES;

const classesOf = new Map<string, WordClass[]>();
for (const [name, list] of Object.entries(CLASSES) as [WordClass, string][]) {
  for (const phrase of list.trim().split(/,\s+/)) classesOf.set(phrase, [...(classesOf.get(phrase) ?? []), name]);
}

/** Every word and phrase that has a class. */
export const WORDING = [...classesOf.keys()];

/** The words for 1 to 20, and then for 30, 40 and so on. */
export const NUMBERS = CLASSES.number.split(/,\s+/);

export function is(mention: Pick<Mention, 'text'> | undefined, ...classes: WordClass[]): boolean {
  const own = mention && classesOf.get(mention.text);
  if (own) for (const name of classes) if (own.includes(name)) return true;
  return false;
}

export function has(mentions: readonly Mention[], ...classes: WordClass[]): boolean {
  return mentions.some((mention) => is(mention, ...classes));
}
