import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { hasRole } from "../core/deciders.js";
import type { Identity, Role } from "../core/people.js";

/** Who is signed in. The server checks every call, so this only spares people the controls that it would refuse. */
export const Me = createContext<Identity>({ roles: [] });

export const useMe = (): Identity => useContext(Me);

export const useRole = (role: Role): boolean => hasRole(useMe(), role);
