import { defineConfig, type Plugin } from "vitest/config";

const server = process.env.MILLRACE_SERVER ?? "http://127.0.0.1:8080";

/** uPlot fails to load if Intl refuses the browser's language, such as en-US@posix. Our numbers are English anyway. */
const englishCharts: Plugin = {
  name: "english-charts",
  transform: { filter: { id: /uPlot\.esm\.js$/ }, handler: (code) => code.replace("nav.language", '"en"') },
};

export default defineConfig({
  plugins: [englishCharts],
  build: {
    target: ["chrome123", "firefox135", "safari18.4"],
    assetsInlineLimit: 0, // the content security policy allows no data: address
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    rolldownOptions: {
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)), // "use client"
      output: {
        // Libraries get files of their own, which stay the same from one committed build to the next.
        codeSplitting: {
          groups: [
            {
              name: "react",
              test: /node_modules\/(react|react-dom|scheduler|wouter|@tanstack|use-sync-external-store)\//,
            },
            { name: "codemirror", test: /node_modules\/@(codemirror|lezer)\// },
            { name: "flow", test: /node_modules\/@xyflow\// },
            { name: "yaml", test: /node_modules\/yaml\// },
            { name: "uplot", test: /node_modules\/uplot\// },
          ],
        },
      },
    },
  },
  server: {
    fs: { allow: [".", "../../docs"] },
    proxy: { "/api": { target: server }, "/job.schema.json": { target: server } },
  },
  test: { include: ["src/**/*.test.ts"] },
});
