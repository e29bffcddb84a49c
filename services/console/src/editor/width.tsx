// The width of the forms beside the canvas, as a percentage of the editor's.
import { FoldHorizontal, UnfoldHorizontal } from "lucide-react";
import { createContext, type KeyboardEvent, type PointerEvent, use } from "react";
import { IconButton } from "../ui/controls";

export const widths = { least: 20, usual: 29, wide: 60, most: 75 };
export const Width = createContext<[number, (width: number) => void]>([widths.usual, () => {}]);

export function WidenButton() {
  const [width, setWidth] = use(Width);
  const isWide = width >= widths.wide;
  return (
    <IconButton
      className="button quiet square widen"
      label={isWide ? "Narrow the form" : "Widen the form"}
      icon={isWide ? FoldHorizontal : UnfoldHorizontal}
      onClick={() => setWidth(isWide ? widths.usual : widths.wide)}
    />
  );
}

/** The edge between the canvas and the forms, which is dragged or moved with the arrow keys. */
export function Splitter() {
  const [width, setWidth] = use(Width);
  const resize = (wanted: number) => setWidth(Math.round(Math.min(widths.most, Math.max(widths.least, wanted))));
  const onPointerMove = ({ currentTarget, pointerId, clientX }: PointerEvent) => {
    const editor = currentTarget.parentElement?.getBoundingClientRect();
    if (editor && currentTarget.hasPointerCapture(pointerId)) resize((100 * (editor.right - clientX)) / editor.width);
  };
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (key === "ArrowLeft") resize(width + 5);
    if (key === "ArrowRight") resize(width - 5);
  };
  return (
    <hr
      className="splitter"
      tabIndex={0}
      aria-label="Width of the form"
      aria-orientation="vertical"
      aria-valuenow={width}
      aria-valuemin={widths.least}
      aria-valuemax={widths.most}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={onPointerMove}
      onKeyDown={onKeyDown}
    />
  );
}
