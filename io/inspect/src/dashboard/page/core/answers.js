// The shapes of the server's answers, which `../../views/` makes. This is no module, so its types are global.

/**
 * @typedef {number[]} Vector
 * @typedef {'system' | 'object' | 'group' | 'cycle' | 'text'} ActorKind
 * @typedef {{kind: ActorKind, name: string, part?: string, run?: string}} Actor
 * @typedef {{event: string, object?: string | null}} Breakpoint
 * @typedef {{tick: number, shown: number, event: {event: string, object?: string}, subject: string, text: string,
 *   class: string}} Cue
 * @typedef {Partial<Cue> & {name: string, count: number, text: string}} Warning
 * @typedef {{marks: {count: number, gravest: Cue}[]}} Marks
 * @typedef {{kind: 'served' | 'embedded' | 'log' | 'editor', history: string, scene: string | null,
 *   tick_rate: number | null, locales: string[], first: number, last: number, revision: number, unread: number,
 *   step_micros: number | null, can_order: boolean, has_clock: boolean, paused: boolean, speed: number,
 *   break?: Breakpoint | null, hit?: Cue | null, error?: string | null}} Status
 * @typedef {{version: string, roles: Record<string, Vector>, events: string[], overlays: string[],
 *   templates: {command: Props, description: string}[]}} About
 * @typedef {{value?: unknown, error?: string}} Reading
 * @typedef {Reading & {tick: number, replies?: Reading[], writes: Props[]}} Ack
 * @typedef {{step: number, failures: Cue[]}} Outcome
 */

/**
 * @typedef {{actor: Actor, depth: number, open: boolean | null, summary: string, busy: boolean}} Row
 * @typedef {{total: number, offset: number, rows: Row[], revealed: number | null, objects: number}} Rows
 * @typedef {{object: string, node?: string, var?: string}} Subject
 * @typedef {{gate: string, needs: string, passes: boolean, saw: (Subject & {value: unknown})[]}} Verdict
 * @typedef {{verb: string, label: string | null, available: boolean, reason: string | null,
 *   message: string | null}} Choice
 * @typedef {{playing: boolean, time: number, duration: number, progress: number}} Run
 * @typedef {{index: number, next: string}} Cycle
 * @typedef {{state: string | null, world_position: Vector, visible?: boolean, enabled?: boolean}} Pose
 * @typedef {{parent?: string | null, nodes?: Record<string, Pose>, joints?: Record<string, Pose>,
 *   groups?: Record<string, Run>, cycles?: Record<string, Cycle>, vars?: Record<string, unknown>,
 *   points?: {node: string, choices: Choice[]}[], glyphs?: unknown[], plain?: string,
 *   parent_joint?: string | null,
 *   constraints?: Record<string, {value: number, status: string, other: string | null, motor?: Props}>,
 *   sight?: string[], occupants?: string[], rules?: boolean[], vetoes?: string[],
 *   animator?: {state: string | null, weights: Record<string, number>, params: Record<string, number>}}} State
 * @typedef {{tick: number, state: State | null, omitted: number, prefab: string | null, moving_nodes: number,
 *   systems: string[], doing: string | null, gates: {guards: {kind: string, name: string}, verdict: Verdict}[]}} Detail
 */

/**
 * @typedef {{tick: number, index: number, kind: string, name: string, object?: string, part?: string,
 *   system?: string, text: string, data?: unknown}} Link
 * @typedef {{record: Link, from: string | null, to: string, way: 'in' | 'out'}} Message
 * @typedef {{steps: number[], messages: Message[], in: number, out: number, micros: number}} Mail
 * @typedef {Partial<Verdict> & {tick: number, object: string, group?: string, reason: string, message?: string,
 *   chain: Link[]}} Rejection
 * @typedef {Subject & {tick: number, state: unknown, chain: Link[], refusal: Rejection | null, since: number,
 *   is_between_steps?: boolean, agent?: {doing: string, chain: Link[]}}} Why
 * @typedef {{name: string, number: number | null, lane: number, depth: number, start: number, length: number}} Span
 * @typedef {{tick: number, micros: number, phases: number[] | null}} Step
 * @typedef {{tick: number, measured: boolean, spans: Span[]}} Waterfall
 * @typedef {{steps: Step[], means: Record<string, number>, waterfall: Waterfall | null}} Timing
 * @typedef {{object: string, kind: string, name: string, role?: string, state?: unknown, playing?: boolean}} Vertex
 * @typedef {{from: number, to: number, kind: string, passes: boolean | null}} Edge
 * @typedef {{tick: number, vertices: Vertex[], edges: Edge[], cut: boolean}} Graph
 * @typedef {{object: string, node: string, role: string, center: Vector, outline: Vector[] | null, round: boolean,
 *   is_drawn: boolean, facing: Vector | null}} Shape
 * @typedef {{core: Vector[] | null, count: number, shapes: Shape[], points: {object: string, at: Vector}[],
 *   level: string, storeys: number[], storey: number | null,
 *   density?: {origin: Vector, cell: number, cells: number[][]}}} Plan
 */

/**
 * @typedef {{name: string, target: string | null, keys: {time: number, state: string | null}[]}} Track
 * @typedef {{length: number, loop: number[] | null, tracks: Track[]}} Timeline
 * @typedef {{name: string, text: string, from: number[]}} Pin
 * @typedef {{name: string, looping: boolean, nodes: {name: string, op: string, pins: Pin[]}[], pins: Pin[]}} Emitter
 * @typedef {{name: string, params: string[], samples: {clip: string, at: Vector}[]}} Mix
 * @typedef {{from: number | null, to: number, when: string[], interrupts: boolean, fade: number}} Transition
 * @typedef {{states: {name: string, plays: {clip?: string, mix?: string} | null}[], transitions: Transition[],
 *   mixes: Mix[], clips: string[], joints: {name: string, parent: number | null}[]}} Rig
 * @typedef {{groups: string[], emitters: Emitter[], stages: string[], rig?: Rig | null}} Outline
 * @typedef {{lines: Vector[][], dots: Vector[], extent: Vector[] | null}} Sketch
 * @typedef {{state: State, sketch: Sketch, alive: number, length: number,
 *   notes: {timeline?: Timeline, time?: number, after?: string | null, endless?: boolean}}} Moment
 */

/**
 * What the page is drawn from.
 * @typedef {{tag: string, props: Props, children: Child[]}} VNode
 * @typedef {VNode | string | number | false | null | undefined | Iterable<any>} Child
 * @typedef {Record<string, any>} Props
 */
