// The shapes of what the editor's page and `../../../edit/` say to each other. This is no module, so they are global.

/**
 * @typedef {(string | number)[]} Path
 * @typedef {{path: Path | null, is_warning: boolean, file: string, line: number, text: string}} Fault
 * @typedef {{revision: number, outside: number, labels: (string | null)[], faults: Fault[],
 *   names: Record<string, string[]>, assets: {kind: string, path: string}[],
 *   exploration: {states?: number, lines?: string[], is_safe?: boolean, revision?: number} | null}} Project
 * @typedef {{path: Path, own: any, value: any, inherited: any, file: string, user?: string | null}} Thing
 * @typedef {{path: Path, depth: number, open: boolean | null, note: string | null}} Branch
 * @typedef {{rows: Branch[], offset: number, total: number, revealed: number | null}} Branches
 * @typedef {{object: string, node?: string, state?: string}} Handle
 * @typedef {{position: Vector, axes: Vector[], boxes: Vector[][]}} Grip
 * @typedef {{op: string} & Props} Change
 */
