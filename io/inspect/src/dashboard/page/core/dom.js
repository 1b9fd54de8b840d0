// The page is described anew on each change, and the document is patched to match. Elements therefore keep their
// focus, scroll and selection, and a string can only ever become a text node.

const SVG = 'http://www.w3.org/2000/svg';
/** These are set on the element, since their attributes give only a first value. */
const LIVE = ['value', 'checked'];

/** @type {WeakMap<Node, {key: string, props: Props}>} */
const drawn = new WeakMap();
/** @type {(() => void)[]} */
let hooks = [];
/** @type {(() => void)[]} */
const drawListeners = [];
let draw = () => {};
let isDue = false;
let isPressing = false;

/**
 * Describes an element. `tag` may end in `.classes`. Of the props, `key` tells siblings apart, `style` is an object,
 * `on…` is a listener, and `after` is called with the element once the page has been patched.
 * @param {string} tag @param {Props | null} [props] @param {...Child} children @returns {VNode}
 */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split('.');
  const all = [...classes, props?.class].filter(Boolean).join(' ');
  return { tag: name, props: { ...props, class: all || null }, children };
}

/**
 * Gives each child a key: its own, or its place, in which absent siblings count.
 * @param {Iterable<Child>} children @param {string} path @param {[string, VNode | string][]} into
 */
function flatten(children, path, into) {
  let index = 0;
  for (const child of children) {
    const place = `${path}${index++}`;
    if (child === null || child === undefined || child === false || child === '') continue;
    if (typeof child !== 'object') into.push([place, String(child)]);
    else if ('tag' in child) into.push([`${child.tag} ${path} ${child.props.key ?? place}`, child]);
    else flatten(child, `${place}.`, into);
  }
  return into;
}

/** @param {any} element @param {Props} old @param {Props} props */
function setProps(element, old, props) {
  for (const name in { ...old, ...props }) {
    const value = props[name];
    if (value === old[name] || name === 'key' || name === 'after' || LIVE.includes(name)) continue;
    if (name.startsWith('on')) {
      // Some events, such as `focusout`, have no property.
      element.removeEventListener(name.slice(2), old[name]);
      element.addEventListener(name.slice(2), value);
    } else if (name === 'style') {
      for (const rule in { ...old.style, ...value }) {
        if (value?.[rule] !== old.style?.[rule]) element.style.setProperty(rule, value?.[rule] ?? '');
      }
    } else if (name.startsWith('aria-') && typeof value === 'boolean') element.setAttribute(name, value);
    else if (value === null || value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : value);
  }
}

/** @param {any} element @param {VNode} description @param {Props} old */
function update(element, { props, children }, old) {
  setProps(element, old, props);
  patch(element, children);
  // A `select` needs its options first.
  for (const name of LIVE) if (name in props && element[name] !== props[name]) element[name] = props[name];
  if (props.after) hooks.push(() => props.after(element));
}

/** @param {Element} parent @param {Child[]} children */
function patch(parent, children) {
  const wanted = flatten(children, '', []);
  const keys = new Set(wanted.map(([key]) => key));
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  // Removing comes first, so that what stays need not be moved, which would take its focus.
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key;
    if (key !== undefined && keys.has(key) && !kept.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    let node = kept.get(key);
    kept.delete(key);
    if (typeof child === 'string') {
      node ??= document.createTextNode(child);
      if (node.nodeValue !== child) node.nodeValue = child;
    } else {
      node ??= document.createElementNS(child.tag === 'svg' ? SVG : parent.namespaceURI, child.tag);
      update(node, child, drawn.get(node)?.props ?? {});
    }
    drawn.set(node, { key, props: typeof child === 'string' ? {} : child.props });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Draws the page in the next frame. A hidden tab has no frames. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    if (!isPressing) draw();
  });
}

/** @param {() => void} listener */
export const afterDrawing = (listener) => drawListeners.push(listener);

/** Moves the focus once the page has been drawn. @param {string} id */
export function focus(id) {
  const move = () => document.getElementById(id)?.focus();
  if (document.getElementById(id)) move();
  else hooks.push(move);
  redraw();
}

/** @param {Element} root @param {() => Child[]} describe */
export function mount(root, describe) {
  draw = () => {
    patch(root, describe());
    const due = hooks;
    hooks = [];
    [...due, ...drawListeners].forEach((hook) => hook());
  };
  // A row that moved between press and release would lose its click.
  addEventListener('pointerdown', ({ target, button }) => {
    isPressing = button === 0 && target instanceof Element && target.closest('button') !== null;
  }, true);
  for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) {
    addEventListener(type, () => {
      isPressing = false;
      redraw();
    });
  }
  // So that no listener need ask for it.
  for (const type of ['click', 'input', 'change', 'keydown', 'submit', 'toggle']) addEventListener(type, redraw, true);
  redraw();
}
