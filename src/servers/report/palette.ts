/** The colours that every form of a report shares. */
export const NAVY = "#14305a";
export const BLUE = "#24569b";
export const AMBER = "#e0922f";
export const LOSS = "#b5485d";
export const INK = "#1f2937";
export const MUTED = "#5b6678";
export const GRID = "#e5e9f0";
export const CARD = "#f2f6fb";
export const CAUTION = "#fdf8f0";

const SERIES = [BLUE, AMBER, "#2f9a8d", LOSS, "#7d67b5", "#7fb2e0", "#9aa5b4"];

export const seriesColour = (index: number): string => SERIES[index] ?? BLUE;
