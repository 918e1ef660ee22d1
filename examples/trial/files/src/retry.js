export const RETRY_LIMIT = 7;
export const TIMEOUT_SECONDS = 45;

export function backoff(attempt) {
  return Math.min(2 ** attempt, 90);
}
