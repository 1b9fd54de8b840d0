// The shapes of the server's answers, which `../../views/` makes. This is no module, so its types are global.

/**
 * @typedef {number[]} Vector
 * @typedef {'system' | 'object' | 'group' | 'cycle' | 'text'} ActorKind
 * @typedef {{kind: ActorKind, name: string, part?: string}} Actor
 * @typedef {{event: string, object?: string | null}} Breakpoint
 * @typedef {{tick: number, event: {event: string, object?: string}, subject: string, text: string, class: string}} Cue
 * @typedef {Partial<Cue> & {name: string, count: number, text: string}} Warning
 * @typedef {{marks: {count: number, gravest: Cue}[]}} Marks
 * @typedef {{kind: 'served' | 'embedded' | 'log', scene: string | null, tick_rate: number | null, first: number,
 *   last: number, revision: number, unread: number, step_micros: number | null, can_order: boolean,
 *   has_clock: boolean, paused: boolean, speed: number, break?: Breakpoint | null, hit?: Cue | null,
 *   error?: string | null}} Status
 * @typedef {{description?: string, type?: string | string[], const?: string, enum?: string[], $ref?: string,
 *   minItems?: number, required?: string[], properties?: Record<string, Schema>, oneOf?: Schema[],
 *   $defs?: Record<string, Schema>}} Schema
 * @typedef {{version: string, roles: Record<string, Vector>, events: string[], overlays: string[],
 *   commands: Schema}} About
 * @typedef {{tick: number, value?: unknown, replies?: unknown[]}} Ack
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
 * @typedef {{text: string, line: number, position: Vector, advance: number, size: number, opacity: number,
 *   letter_spacing: number, rotation: number, translation: Vector, scale: Vector, shear: Vector, pivot: Vector,
 *   display_color: Vector}} Glyph
 * @typedef {{parent?: string | null, nodes?: Record<string, Pose>, joints?: Record<string, Pose>,
 *   groups?: Record<string, Run>, cycles?: Record<string, Cycle>, vars?: Record<string, unknown>,
 *   points?: {node: string, choices: Choice[]}[], glyphs?: Glyph[], extent?: Vector, plain?: string,
 *   animator?: {state: string | null, weights: Record<string, number>, params: Record<string, number>}}} State
 * @typedef {{tick: number, state: State | null, omitted: number, prefab: string | null, moving_nodes: number,
 *   gates: {guards: {kind: string, name: string}, verdict: Verdict}[]}} Detail
 */

/**
 * @typedef {{tick: number, index: number, kind: string, name: string, object?: string, part?: string,
 *   system?: string, text: string, data?: unknown}} Link
 * @typedef {{record: Link, from: string | null, to: string, way: 'in' | 'out'}} Message
 * @typedef {{steps: number[], messages: Message[], in: number, out: number, micros: number}} Mail
 * @typedef {Partial<Verdict> & {tick: number, object: string, group?: string, reason: string, message?: string,
 *   chain: Link[]}} Rejection
 * @typedef {Subject & {tick: number, state: unknown, chain: Link[], refusal: Rejection | null, since: number,
 *   agent?: {doing: string, chain: Link[]}}} Why
 * @typedef {{name: string, number: number | null, lane: number, depth: number, start: number, length: number}} Span
 * @typedef {{tick: number, micros: number, phases: number[] | null}} Step
 * @typedef {{tick: number, measured: boolean, spans: Span[]}} Waterfall
 * @typedef {{steps: Step[], means: Record<string, number>, waterfall: Waterfall | null}} Timing
 * @typedef {{object: string, kind: string, name: string, role?: string, state?: unknown, playing?: boolean}} Vertex
 * @typedef {{from: number, to: number, kind: string, passes: boolean | null}} Edge
 * @typedef {{tick: number, vertices: Vertex[], edges: Edge[], cut: boolean}} Graph
 * @typedef {{object: string, node: string, role: string, center: Vector, outline: Vector[] | null, round: boolean,
 *   facing: Vector | null}} Shape
 * @typedef {{core: Vector[] | null, count: number, shapes: Shape[], points: {object: string, at: Vector}[],
 *   density?: {origin: Vector, cell: number, cells: number[][]}}} Plan
 */

/**
 * @typedef {{name: string, target: string | null, keys: {time: number, state: string | null}[]}} Track
 * @typedef {{key: string, length: number, loop: number[] | null, tracks: Track[]}} Timeline
 * @typedef {{name: string, text: string, from: number[]}} Pin
 * @typedef {{name: string, looping: boolean, nodes: {name: string, op: string, pins: Pin[]}[], pins: Pin[]}} Emitter
 * @typedef {{name: string, params: string[], samples: {clip: string, at: Vector}[]}} Mix
 * @typedef {{from: number | null, to: number, when: string[], interrupts: boolean, fade: number}} Transition
 * @typedef {{states: {name: string, plays: {clip?: string, mix?: string} | null}[], transitions: Transition[],
 *   mixes: Mix[], clips: {name: string, length: number}[], joints: {name: string, parent: number | null}[]}} Rig
 * @typedef {{groups: Timeline[], emitters: Emitter[], stages: {name: string, length: number, endless: boolean}[],
 *   rig?: Rig | null}} Outline
 * @typedef {{lines: Vector[][], dots: Vector[], extent: Vector[] | null}} Sketch
 * @typedef {{state: State, sketch: Sketch, alive: number}} Moment
 */

/**
 * What the page is drawn from.
 * @typedef {{tag: string, props: Props, children: Child[]}} VNode
 * @typedef {VNode | string | number | false | null | undefined | Iterable<any>} Child
 * @typedef {Record<string, any>} Props
 */
