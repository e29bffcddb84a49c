import { ChartLine } from "lucide-react";
import { useEffect, useState } from "react";
import Plot from "uplot";
import { api, type Schemas, useLive, withID } from "../api/client";
import { Empty, Loaded } from "../ui/display";
import { bytes, count, duration } from "../ui/format";
import { useSize } from "../ui/hooks";
import { useTheme } from "../ui/theme";
import { tickStep } from "./lanes";
import "uplot/dist/uPlot.min.css";

const measures = {
  cpu: { title: "CPU", steps: undefined, format: (cores: number) => count(Number(cores.toFixed(2)), "core") },
  memory: { title: "Memory", steps: Array.from({ length: 24 }, (_, power) => 2 ** (20 + power)), format: bytes },
};

export function Usage({ run }: { run: Schemas["Run"] }) {
  const usage = useLive(
    ["run", run.id, "usage", run.status],
    () => api.GET("/runs/{id}/usage", withID(run.id)),
    run.status === "running" ? 2 : 30,
  );
  return (
    <Loaded query={usage}>
      {({ workers }) =>
        workers.some(({ samples }) => samples.length > 0) ? (
          <div className="columns padded">
            <Chart measure="cpu" workers={workers} started={run.started} />
            <Chart measure="memory" workers={workers} started={run.started} />
          </div>
        ) : (
          <Empty icon={ChartLine} title="No samples">
            Workers measure themselves while they have this run's tasks.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Chart({
  measure,
  workers,
  started,
}: {
  measure: keyof typeof measures;
  workers: Schemas["WorkerUsage"][];
  started: string;
}) {
  const [frame, setFrame] = useState<HTMLElement | null>(null);
  const [{ width }, { colours }] = [useSize(frame), useTheme()];
  const { title, format, steps } = measures[measure];
  const peak = Math.max(0, ...workers.map(({ samples }) => Math.max(0, ...samples.map((sample) => sample[measure]))));

  useEffect(() => {
    if (!frame || !colours || width === 0) return;
    const strokes = [colours.accent, colours.violet, colours.busy, colours.warn, colours.pink, colours.good];
    const data = Plot.join(
      workers.map(({ samples }) => [
        samples.map(({ time }) => Date.parse(time) - Date.parse(started)),
        samples.map((sample) => sample[measure]),
      ]),
    );
    const axis = {
      stroke: colours.muted,
      font: "11px Inter, sans-serif",
      grid: { stroke: colours.line, width: 1 },
      ticks: { show: false },
    };
    const shown = (write: (value: number) => string) => (_: Plot, value: number | null) =>
      value == null ? "–" : write(value);
    const options: Plot.Options = {
      width,
      height: 210,
      cursor: { sync: { key: "usage" } },
      scales: {
        x: { time: false, range: (_, min, max) => (min < max ? [min, max] : [0, 2 * max || 1]) },
        y: { range: [0, peak * 1.15 || 1] },
      },
      axes: [
        {
          ...axis,
          size: 30,
          space: 80,
          incrs: (_, __, min, max) => [tickStep(max - min, width / 100)],
          values: (_, marks) => marks.map(duration),
        },
        { ...axis, size: 72, incrs: steps, values: (_, marks) => marks.map(format) },
      ],
      series: [
        { label: "Time", value: shown(duration) },
        ...workers.map(({ worker }, at) => {
          const stroke = strokes[at % strokes.length] ?? colours.accent;
          return {
            label: worker,
            stroke,
            width: 2,
            spanGaps: true,
            fill: stroke.replace(")", ", 0.08)"),
            value: shown(format),
          };
        }),
      ],
    };
    const plot = new Plot(options, data, frame);
    return () => plot.destroy();
  }, [frame, colours, width, workers, measure, started, format, steps, peak]);

  return (
    <figure>
      <figcaption>
        <strong>{title}</strong> <span className="muted">of each worker, at most {format(peak)}</span>
      </figcaption>
      <div ref={setFrame} className="chart" />
    </figure>
  );
}
