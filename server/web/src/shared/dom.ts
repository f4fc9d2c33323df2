export type Child = Node | string | false | null | undefined | Child[];

function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodes(child) : child ? [child] : []));
}

type Properties<Tag extends keyof HTMLElementTagNameMap> = Partial<
  Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">
>;

/** Makes an element. Every page is built with this, and a string is always text, never markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<Tag> | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.append(...nodes(children));
  return Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodes(children));
}

export const header = document.querySelector("header") as HTMLElement;
export const main = document.querySelector("main") as HTMLElement;

export function brand(text: string): HTMLElement {
  return h("span", "brand", h("img", { src: "assets/icon.svg", alt: "" }), text);
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return h("section", "card", h("h2", {}, title), children);
}

export function labelled(label: string, control: HTMLElement, hint = ""): HTMLElement {
  return h("label", "field", h("span", {}, label), control, hint && h("small", {}, hint));
}

export function select(options: string[], value: string, onChange?: (value: string) => void): HTMLSelectElement {
  const element = h(
    "select",
    { onchange: () => onChange?.(element.value) },
    options.map((option) => h("option", { value: option, selected: option === value }, option)),
  );
  return element;
}

export function note(...children: Child[]): HTMLElement {
  return h("p", "muted", children);
}

export function empty(...children: Child[]): HTMLElement {
  return h("p", "empty", children);
}

export function list(items: Child[]): HTMLElement {
  return h(
    "ul",
    {},
    items.map((item) => h("li", {}, item)),
  );
}

export function table(heads: Child[], rows: Child[][]): HTMLElement {
  const row = (tag: "th" | "td", cells: Child[]) => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  const body = h("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return h("div", { className: "scroll", tabIndex: 0 }, h("table", {}, h("thead", {}, row("th", heads)), body));
}

export function problem(error: unknown): HTMLElement {
  return h("p", { className: "problem", role: "alert" }, error instanceof Error ? error.message : String(error));
}

export function withRetry(error: unknown, retry: () => unknown): Child {
  return [problem(error), h("p", {}, h("button", { onclick: retry }, "Try again"))];
}

const latest = new WeakMap<Element, unknown>();

/** Shows that `work` is under way in `place`, and then what it gave or why it failed. Later work overtakes earlier. */
export async function load(place: Element, work: () => Promise<Child>): Promise<void> {
  latest.set(place, work);
  fill(place, h("p", { className: "loading", role: "status" }, "Loading…"));
  const content = await work().catch(problem);
  if (latest.get(place) === work) fill(place, content);
}

export function later(work: () => Promise<Child>): HTMLElement {
  const place = h("div");
  void load(place, work);
  return place;
}

/** A form that cannot be sent twice at once, and that shows the outcome of `submit` below its button. */
export function form(label: string, fields: Child, submit: () => Promise<Child>, look = "primary"): HTMLFormElement {
  const button = h("button", look, label);
  const outcome = h("div", { className: "outcome", ariaLive: "polite" });
  const onsubmit = async (event: Event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    await load(outcome, submit);
    button.ariaDisabled = null;
  };
  return h("form", { onsubmit }, fields, button, outcome);
}

export function action(label: string, act: () => Promise<Child>, look = ""): HTMLFormElement {
  return form(label, null, act, look);
}

export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Calls `draw` once the element has a width, and again whenever its size changes. */
export function whenSized(element: HTMLElement, draw: (width: number) => void, onGone?: () => void): void {
  const observer = new ResizeObserver(() => {
    if (element.clientWidth > 0) draw(element.clientWidth);
    if (element.isConnected) return;
    observer.disconnect();
    onGone?.();
  });
  observer.observe(element);
}
