import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/client";
import { App } from "./app";
import { ThemeProvider } from "./ui/theme";
import "./styles/tokens.css";
import "./styles/controls.css";
import "./styles/display.css";
import "./styles/pages.css";
import "./styles/run.css";
import "./styles/editor.css";
import "./styles/query.css";
import "./styles/phone.css";

createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={queries}>
    <ThemeProvider>
      <App />
    </ThemeProvider>
  </QueryClientProvider>,
);
