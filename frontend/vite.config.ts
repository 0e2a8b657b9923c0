import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../backend/songtree/service/static",
    emptyOutDir: true,
    // The content security policy allows no fonts in data URLs.
    assetsInlineLimit: 0,
    // Plotly is one chunk of this size, loaded only by pages that plot.
    chunkSizeWarningLimit: 1600,
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8000", changeOrigin: false } } },
});
