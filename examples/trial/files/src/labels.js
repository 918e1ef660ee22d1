import { RETRY_LIMIT } from "./retry.js";

export const LABEL_PREFIX = "PCL";

export function makeLabel(id) {
  return `${LABEL_PREFIX}-${id}`;
}
