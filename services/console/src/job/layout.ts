export type Point = { x: number; y: number };
export type Link = { from: string; to: string };

export const nodeSize = { width: 208, height: 84 };
const pitch = { x: nodeSize.width + 44, y: nodeSize.height + 28 };

/** Places steps in columns from left to right, each after its inputs and as level with them as there is room for. */
export function layOut(names: string[], links: Link[], pins: Record<string, Point> = {}): Map<string, Point> {
  const forward = links.filter(({ from, to }) => names.indexOf(from) < names.indexOf(to));
  const inputs = (name: string) => forward.filter(({ to }) => to === name).map(({ from }) => from);
  const columns = new Map<string, number>();
  const columnOf = (name: string) => columns.get(name) ?? 0;
  for (const name of names) columns.set(name, Math.max(-1, ...inputs(name).map(columnOf)) + 1);
  // A source moves up to its first reader, so that its link passes behind no other step.
  for (const name of names.filter((each) => inputs(each).length === 0)) {
    const readers = forward.filter(({ from }) => from === name).map(({ to }) => columnOf(to));
    if (readers.length > 0) columns.set(name, Math.min(...readers) - 1);
  }

  const places = new Map<string, Point>();
  const level = (name: string) => {
    const levels = inputs(name).map((input) => places.get(input)?.y ?? 0);
    return levels.length === 0 ? Number.MAX_VALUE : levels.reduce((a, b) => a + b) / levels.length;
  };
  for (let column = 0; places.size < columns.size; column++) {
    let free = 0;
    for (const name of [...columns.keys()]
      .filter((each) => columnOf(each) === column)
      .sort((a, b) => level(a) - level(b))) {
      const y = inputs(name).length === 0 ? free : Math.max(free, level(name));
      places.set(name, { x: column * pitch.x, y });
      free = y + pitch.y;
    }
  }
  return aroundPins(places, new Map(Object.entries(pins).filter(([name]) => places.has(name))), inputs);
}

/** Pinned steps stay where they were put, and the others follow their inputs, or move down out of the way. */
function aroundPins(places: Map<string, Point>, placed: Map<string, Point>, inputs: (name: string) => string[]) {
  if (placed.size === 0) return places;
  const overlaps = (a: Point) => (b: Point) =>
    Math.abs(a.x - b.x) < nodeSize.width && Math.abs(a.y - b.y) < nodeSize.height;
  for (const [name, own] of places) {
    if (placed.has(name)) continue;
    const [input] = inputs(name)
      .flatMap((each) => placed.get(each) ?? [])
      .sort((a, b) => b.x - a.x);
    const place = input ? { x: input.x + pitch.x, y: input.y } : own;
    while ([...placed.values()].some(overlaps(place))) place.y += pitch.y;
    placed.set(name, place);
  }
  return placed;
}
