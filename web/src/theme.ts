import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "tally",
  primaryShade: 7,
  colors: {
    tally: [
      "#eefaf8",
      "#d7f2ee",
      "#a9e4db",
      "#7ad4c7",
      "#4fc3b3",
      "#2aa899",
      "#178c80",
      "#0f766e",
      "#115e59",
      "#134e4a",
    ],
    dark: [
      "#e4e7eb",
      "#c3c9d1",
      "#a5adb8",
      "#7b8490",
      "#3a414a",
      "#2c323a",
      "#23282f",
      "#1b1f24",
      "#15181c",
      "#101215",
    ],
  },
  fontFamily: "system-ui, -apple-system, 'Segoe UI', 'PingFang SC', 'Microsoft YaHei', sans-serif",
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.6rem" }, h2: { fontSize: "1.1rem" }, h3: { fontSize: "0.95rem" } },
  },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Badge: { defaultProps: { variant: "light", tt: "none", fw: 500 } },
    Tooltip: { defaultProps: { openDelay: 300, events: { hover: true, focus: true, touch: false } } },
    Menu: { defaultProps: { withInitialFocusPlaceholder: false, shadow: "md" } },
  },
});

// Mantine's own muted and warning colours are too faint to read.
export const colours: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-text": "#1f2933",
    "--mantine-color-dimmed": "#5a6572",
    "--mantine-color-placeholder": "#6b7480",
    "--mantine-color-error": "#b42318",
    "--mantine-color-orange-light-color": "#8a3c00",
    "--mantine-color-red-light-color": "#a51d12",
    "--mantine-color-red-filled": "#b42318",
    "--line": "#e2e6ea",
    "--panel": "#f6f8f9",
    "--good": "#0f766e",
    "--good-wash": "#dcf4ef",
    "--doubt": "#8a3c00",
    "--doubt-wash": "#ffe8cc",
    "--marker": "#fff1a8",
  },
  dark: {
    "--mantine-color-placeholder": "#939ca8",
    "--mantine-color-error": "#ff9d8f",
    "--mantine-color-red-filled": "#b42318",
    "--line": "#30363d",
    "--panel": "#15181c",
    "--good": "#7ad4c7",
    "--good-wash": "#143733",
    "--doubt": "#ffc078",
    "--doubt-wash": "#472a0c",
    "--marker": "#574a0a",
  },
});
