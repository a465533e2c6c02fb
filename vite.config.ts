import { defineConfig } from "vite";

/** Builds the page of `relddpm ui` into the package. */
export default defineConfig({
  root: "src/ui/page",
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../../../dist/ui/page",
    emptyOutDir: true,
    // The page's policy allows nothing inline, and it comes from this machine, so its size matters little.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
  },
});
