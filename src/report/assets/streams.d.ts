// Browsers have had this since 2023, but Debian's TypeScript does not know it.

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
    constructor(format: "deflate");
}
