// Whatever is cut short shows its whole text under the pointer.

/** Those whose title is given here, and must follow their text. @type {WeakSet<Element>} */
const titled = new WeakSet();

export function explainClippedText() {
  addEventListener('pointerover', ({ target }) => {
    for (let element = target; element instanceof HTMLElement; element = element.parentElement) {
      if (element.title && !titled.has(element)) return;
      if (getComputedStyle(element).textOverflow !== 'ellipsis' || element.matches('select, input')) continue;
      titled.add(element);
      if (element.scrollWidth > element.clientWidth) element.title = element.innerText;
      else element.removeAttribute('title');
    }
  });
}
