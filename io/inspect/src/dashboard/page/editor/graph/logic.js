// An object's logic: what calls each verb, the gates that guard it, and what follows. Each link is an item of a list.

import { h } from '../../core/dom.js';
import { complain } from '../../core/notice.js';
import { add, change, setting } from '../edits.js';
import { adder, looseText } from '../form/fields.js';
import { get, idOf } from '../paths.js';
import { selectAll, valueAt } from '../source.js';

/** @typedef {import('./canvas.js').Block} Block */

/** The lists of tags that a sense runs. */
const SENSES =
  [['proximity', 'enter'], ['proximity', 'leave'], ['sight', 'enter'], ['sight', 'leave'], ['hearing', 'enter']];
const LABELS = /** @type {Props} */ ({ on_completed: 'done', on_rejected: 'refused', leave: 'leave' });
/** A tag's verb, with what stands before it. */
const VERB = /^((?:\s*[=~$?]\S+\s+)*\s*[!>+]?)([^\s=~$?@%#^:!>+][^\s]*)(.*)$/s;

/** The engine prints a gate in its own way: with a `?`, and with plain numbers. @param {string} gate */
const canonical = (gate) =>
  gate.trim().toLowerCase().replace(/^\?/, '').replace(/(?<=[<>=]-?)[\d.]+/g, (digits) => `${Number(digits)}`);

/** @param {Path} path @returns {any[]} */
const itemsAt = (path) => (Array.isArray(valueAt(path)) ? valueAt(path) : []);

/**
 * Each block has the lists that hold its links: `calls`, `gates` and `commands`.
 * @param {Path} thing @param {Detail | undefined} live @returns {Block[]}
 */
function holdersOf(thing, live) {
  const at = (/** @type {Path} */ ...steps) => [...thing, ...steps];
  const named = (/** @type {string} */ table) => Object.keys(valueAt(at(table)) ?? {});
  const runs =
    Object.entries(live?.state?.groups ?? {}).filter(([, run]) => run.playing).map(([key]) => key.split(':')[0]);
  const sources = [
    { title: 'Used', note: 'tags', calls: [at('tags')] }, { title: 'At the start', calls: [at('on_start')] },
    ...named('nodes').filter((node) => itemsAt(at('nodes', node, 'tags')).length)
      .map((node) =>
        ({ title: `${node} used`, note: 'tags', path: at('nodes', node), calls: [at('nodes', node, 'tags')] })),
    ...SENSES.filter(([sense]) => typeof valueAt(at(sense)) === 'object')
      .map((steps) => ({ title: steps.join(' '), path: at(steps[0]), calls: [at(...steps)] })),
    ...itemsAt(at('rules')).map(({ on, every }, index) => ({
      title: `Rule ${index}`, note: on?.event ?? (every ? `every ${every} s` : 'when'), path: at('rules', index),
      tone: Boolean(live?.state?.rules?.[index]) && 'is-live', gates: at('rules', index, 'when'),
      calls: [at('rules', index, 'enter'), at('rules', index, 'leave')], commands: at('rules', index, 'commands'),
    })),
  ].map((block) => ({ ...block, id: idOf(block.calls[0]) }));
  const groups = named('groups').map((verb) => ({
    id: `verb ${verb}`, title: verb, note: 'group', verb, path: at('groups', verb),
    tone: runs.includes(verb) && 'is-live',
    gates: at('groups', verb, 'gates'), commands: at('groups', verb, 'commands'),
    calls: [at('groups', verb, 'on_completed'), at('groups', verb, 'on_rejected')],
  }));
  const cycles = named('cycles').map((verb) => ({
    id: `verb ${verb}`, title: verb, note: 'cycle', verb, path: at('cycles', verb),
    calls: [at('cycles', verb, 'groups')],
  }));
  return [...sources, ...cycles, ...groups].map((block) => ({ ...block, gives: true }));
}

/** Where the item of a link between two blocks goes, and what it is. @param {Block} from @param {Block} to */
function itemFor(from, to, /** @type {import('./canvas.js').Wire | undefined} */ old) {
  if (from.gate !== undefined) return to.gates && [to.gates, from.gate];
  if (to.command) return from.commands && [from.commands, to.command];
  if (!from.calls || !(to.verb || to.tag)) return null;
  const stays = old?.from === from.id;
  const [list, [, before, , rest] = []] =
    [stays ? old.path.slice(0, -1) : from.calls[0], (old?.isOwn && VERB.exec(old.tag)) || undefined];
  if (!to.verb) return [list, to.tag];
  const sign = list.at(-1) === 'groups' && !rest ? '' : '!';
  return [list, `${stays && before !== undefined ? before : sign}${to.verb}${rest ?? ''}`];
}

/** @param {Path} thing @param {Detail | undefined} live @returns {import('./canvas.js').Diagram} */
export function logicOf(thing, live) {
  const holders = holdersOf(thing, live);
  const [blocks, wires] = [[...holders], /** @type {import('./canvas.js').Wire[]} */ ([])];
  for (const { id, calls, gates, commands } of holders) {
    for (const list of calls) {
      itemsAt(list).map(String).forEach((tag, index) => {
        const [path, [, , verb, rest] = []] = [[...list, index], VERB.exec(tag) ?? undefined];
        if (!verb) return;
        const isOwn = !rest.includes('^') && ['groups', 'cycles'].some((table) => get(valueAt(thing), [table, verb]));
        if (!isOwn) blocks.push({ id: idOf(path), title: verb, note: rest.trim(), tone: 'any', path, tag });
        const label = LABELS[list.at(-1)];
        wires.push({ from: id, to: isOwn ? `verb ${verb}` : idOf(path), label: label ?? (isOwn ? rest.trim() : ''),
          path, tag, isOwn });
      });
    }
    itemsAt(gates ?? []).forEach((gate, index) => {
      const path = [...gates, index];
      const verdict = live?.gates.find((own) => canonical(own.verdict.gate) === canonical(`${gate}`))?.verdict;
      blocks.push({ id: idOf(path), title: `${gate}`, note: 'gate', tone: verdict?.passes && 'is-live', path, gate,
        gives: true });
      wires.push({ from: idOf(path), to: id, path, tone: verdict && (verdict.passes ? 'passes' : 'fails') });
    });
    itemsAt(commands ?? []).forEach((command, index) => {
      const [path, { cmd, ...fields }] = [[...commands, index], command];
      blocks.push({ id: idOf(path), title: `${cmd}`, note: Object.values(fields).map(looseText).join(' '), path,
        command });
      wires.push({ from: id, to: idOf(path), path });
    });
  }
  return {
    blocks, wires,
    async join(from, to, _, old) {
      const [into, value] = itemFor(from, to, old) ?? [];
      if (!into) return complain(new Error('A gate leads to a group or a rule, and all else to a verb or a command.'));
      const stays = old && idOf(old.path.slice(0, -1)) === idOf(into);
      const moving = [{ op: 'add', into, value }, ...(old ? [{ op: 'remove', path: old.path }] : [])];
      const done = await change(`Link ${from.title} to ${to.title}`, stays ? [setting(old.path, value)] : moving);
      // Its old place in the list now belongs to another link, or to none.
      if (done && old && !stays) selectAll(done.added);
    },
    tools: [
      adder('Add a verb', (name) => add([...thing, 'groups'], {}, name), { placeholder: 'Add a verb…' }),
      h('button.button', { onclick: () => add([...thing, 'rules'], { every: 1 }) }, 'Add a rule'),
    ],
  };
}
