import { createContext, use } from "react";
import type { Schemas } from "../api/client";

export const ProjectContext = createContext<Schemas["ProjectOut"] | null>(null);
export const useProject = () => use(ProjectContext) as Schemas["ProjectOut"];
