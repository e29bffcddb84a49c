import {
  Background,
  type Edge,
  Handle,
  type Node,
  type NodeProps,
  Panel,
  Position,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from "@xyflow/react";
import { LayoutGrid, Maximize, ZoomIn, ZoomOut } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useState,
} from "react";
import { givesRows, type Job, placesOf, type Step, takesRows, waitsOf } from "../job/job";
import { type Link, nodeSize, type Point } from "../job/layout";
import { textAt } from "../job/yaml-render";
import { IconButton } from "../ui/controls";
import { Meter, StatusIcon, Tile, toneOf } from "../ui/display";
import { useSize } from "../ui/hooks";
import { entryOf, gistOf } from "./catalogue";
import "@xyflow/react/base.css";

export const dragType = "application/x-millrace-step";

/** The last line of a step's card. */
export type Standing = { status?: string; text: string; share?: number };

export type Editing = {
  canConnect: (link: Link) => boolean;
  onConnect: (link: Link) => void;
  onDisconnect: (link: Link) => void;
  onRemove: (step: string) => void;
  onDrop: (entry: string, at: Point) => void;
  onPin: (pins: Record<string, Point>) => void;
};

type Props = {
  job: Job;
  standingOf: (step: Step) => Standing;
  selected: string;
  onSelect: (name: string) => void;
  /** The places of the steps that were put somewhere by hand. */
  pins?: Record<string, Point>;
  editing?: Editing;
  children?: ReactNode;
};

type StepNode = Node<{ step: Step; standing: Standing }, "step">;

function StepCard({ data: { step, standing }, isConnectable }: NodeProps<StepNode>) {
  const [entry, label] = [entryOf(step), textAt(step.values, ["label"])];
  const tone = toneOf(standing.status ?? "");
  return (
    <>
      <div className="step" data-tone={tone}>
        <div className="row">
          <Tile icon={entry.icon} tone={step.kind} />
          <div className="grow">
            <strong className="clip">{label || step.name}</strong>
            <div className="muted small clip">{label ? step.name : gistOf(step) || entry.title}</div>
          </div>
        </div>
        <div className="row step-foot" title={standing.text}>
          {standing.share !== undefined && (
            <Meter label={`Progress of ${step.name}`} tone={tone} share={standing.share} />
          )}
          {standing.status && <StatusIcon status={standing.status} />}
          <span className={`clip ${tone === "bad" ? "toned" : "muted"}`}>{standing.text}</span>
        </div>
      </div>
      <Port type="target" open={takesRows(step)} isConnectable={isConnectable} />
      <Port type="source" open={givesRows(step)} isConnectable={isConnectable} />
    </>
  );
}

/** A port that passes no rows is hidden. It only holds the dashed line of a wait. */
function Port({ type, open, isConnectable }: { type: "source" | "target"; open: boolean; isConnectable: boolean }) {
  return (
    <Handle
      type={type}
      position={type === "source" ? Position.Right : Position.Left}
      className={open ? "" : "shut"}
      isConnectable={open && isConnectable}
    />
  );
}

const waitEdge = ({ from, to }: Link): Edge => ({
  id: `${from} ${to}`,
  source: from,
  target: to,
  className: "wait",
  selectable: false,
  focusable: false,
  deletable: false,
  ariaLabel: `${to} waits for ${from}`,
});

const nodeTypes = { step: StepCard };
const fit = { maxZoom: 1, padding: "20px" } as const;
const linkOf = ({ source, target }: { source: string; target: string }) => ({ from: source, to: target });

export function Graph(props: Props) {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}

function Canvas({ job, standingOf, selected, onSelect, pins, editing, children }: Props) {
  const flow = useReactFlow();
  const [frame, setFrame] = useState<HTMLElement | null>(null);
  const [nodes, setNodes] = useState<StepNode[]>([]);
  const [chosenLink, setChosenLink] = useState("");
  const places = useMemo(() => placesOf(job, pins), [job, pins]);

  useLayoutEffect(() => {
    setNodes((old) =>
      job.steps.map((step) => {
        const [known, standing] = [old.find(({ id }) => id === step.name), standingOf(step)];
        const position = (known?.dragging ? known.position : places.get(step.name)) ?? { x: 0, y: 0 };
        const ariaLabel = `Step ${step.name}: ${standing.text}`;
        return {
          ...known,
          ...nodeSize,
          id: step.name,
          type: "step",
          position,
          ariaLabel,
          selected: step.name === selected,
          data: { step, standing },
        };
      }),
    );
  }, [job, places, selected, standingOf]);

  const edges = job.links.map(({ from, to }): Edge => {
    const flowing = nodes.find(({ id }) => id === to)?.data.standing.status === "running";
    const id = `${from} ${to}`;
    return {
      id,
      source: from,
      target: to,
      selected: id === chosenLink,
      className: flowing ? "flowing" : "",
      ariaLabel: `Link from ${from} to ${to}`,
    };
  });

  // The view follows the graph's shape and the room it has, but not a step that is being moved.
  const { width, height } = useSize(frame);
  const shape = `${width} ${height} ${nodes.length} ${job.links.length} ${Object.keys(pins ?? {}).length === 0}`;
  const refit = useEffectEvent(() => void flow.fitView(fit));
  useEffect(() => {
    if (shape) refit();
  }, [shape]);

  // Keys act only on the step or link that has the focus. React Flow would take Backspace from anywhere on the page.
  const onKeyDown = ({ key, target }: KeyboardEvent) => {
    if (!(target instanceof Element)) return;
    const id = target.getAttribute("data-id");
    const deletes = key === "Delete" || key === "Backspace";
    if (target.matches(".react-flow__edge")) {
      const edge = edges.find((each) => each.id === id && each.selected);
      if (edge && deletes) editing?.onDisconnect(linkOf(edge));
    }
    if (!id || !target.matches(".react-flow__node")) return;
    if (key === "Enter" || key === " ") onSelect(id);
    if (key === "Escape") onSelect("");
    if (deletes && id === selected) editing?.onRemove(id);
  };

  return (
    <section ref={setFrame} className="graph" aria-label="Graph of the steps">
      <ReactFlow
        nodes={nodes}
        edges={[...edges, ...waitsOf(job).map(waitEdge)]}
        nodeTypes={nodeTypes}
        fitView
        fitViewOptions={fit}
        minZoom={0.15}
        maxZoom={1.5}
        nodesDraggable={Boolean(editing)}
        nodesConnectable={Boolean(editing)}
        edgesFocusable={Boolean(editing)}
        selectNodesOnDrag={false}
        zoomOnScroll={Boolean(editing)}
        preventScrolling={Boolean(editing)}
        zoomOnDoubleClick={false}
        connectionRadius={48}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        deleteKeyCode={null}
        onNodesChange={(changes) => setNodes((old) => changes.applyTo(old))}
        onEdgesChange={(changes) => {
          const chosen = changes.applyTo(edges).find((edge) => edge.selected);
          setChosenLink(chosen?.id ?? "");
          if (chosen) onSelect("");
        }}
        onNodeClick={(_, node) => onSelect(node.id)}
        onPaneClick={() => onSelect("")}
        onKeyDown={onKeyDown}
        onNodeDragStop={(_, node) => editing?.onPin({ ...Object.fromEntries(places), [node.id]: node.position })}
        isValidConnection={(link) => editing?.canConnect(linkOf(link)) ?? false}
        onConnect={(link) => editing?.onConnect(linkOf(link))}
        onDragOver={(event) => editing && event.dataTransfer.types.includes(dragType) && event.preventDefault()}
        onDrop={({ dataTransfer, clientX, clientY }) => {
          const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
          editing?.onDrop(dataTransfer.getData(dragType), { x: x - nodeSize.width / 2, y: y - nodeSize.height / 2 });
        }}
      >
        <Background gap={18} size={1.3} />
        <Panel position="bottom-left" className="graph-tools">
          <IconButton label="Zoom out" icon={ZoomOut} onClick={() => flow.zoomOut()} />
          <IconButton label="Zoom in" icon={ZoomIn} onClick={() => flow.zoomIn()} />
          <IconButton label="Show all steps" icon={Maximize} onClick={() => flow.fitView(fit)} />
          {editing && <IconButton label="Tidy the layout" icon={LayoutGrid} onClick={() => editing.onPin({})} />}
        </Panel>
      </ReactFlow>
      {children}
    </section>
  );
}
