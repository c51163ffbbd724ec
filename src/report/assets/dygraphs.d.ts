// The part of dygraphs that the pages use. It draws axis labels as markup, so text from outside
// must reach it only through an escape.

interface Tick {
    v: number;
    label: string;
}

type OptionReader = (name: string) => unknown;
type Ticker = (low: number, high: number, pixels: number, option: OptionReader) => Tick[];

interface PlotArea {
    x: number;
    y: number;
    w: number;
    h: number;
}

interface SeriesToPlot {
    drawingContext: CanvasRenderingContext2D;
    points: {canvasx: number, canvasy: number}[];
    color: string;
    strokeWidth: number;
}

declare class Dygraph {
    constructor(host: HTMLElement, rows: number[][], options: object);
    static dateTicker: Ticker;
    static dateAxisLabelFormatter: unknown;
    static defaultInteractionModel: {
        mousedown(event: MouseEvent, graph: Dygraph, drag: object): void;
    };
    destroy(): void;
    getArea(): PlotArea;
    updateOptions(options: object): void;
}
