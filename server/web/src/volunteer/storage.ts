import { Api, ApiError } from "../shared/api";
import type { SensorToken } from "../shared/types";

export function recall<Value>(key: string): Value | null {
  return JSON.parse(localStorage.getItem(`crowdcal.${key}`) ?? "null");
}

export function remember(key: string, value: unknown): void {
  if (value === null) localStorage.removeItem(`crowdcal.${key}`);
  else localStorage.setItem(`crowdcal.${key}`, JSON.stringify(value));
}

export interface Identity extends SensorToken {
  campaign: string;
}

export function nameOf({ campaign, sensor }: Identity): string {
  return `${campaign}/${sensor}`;
}

export function apiOf({ campaign, token }: Identity): Api {
  return new Api("v1", token).campaign(campaign);
}

/** Every sensor that this phone has stood for, the present one first. A lost token could never erase its readings. */
export function identities(): Identity[] {
  return recall("identities") ?? [];
}

export function adopt(identity: Identity): void {
  remember("identities", [identity, ...identities().filter((other) => nameOf(other) !== nameOf(identity))]);
}

/** The server's answer, or while it cannot be reached, the last one that it gave. */
export async function freshOrRecalled<Answer>(identity: Identity, route: string): Promise<Answer> {
  const key = `answer.${identity.campaign}/${route}`;
  try {
    const answer = await apiOf(identity).get<Answer>(route);
    remember(key, answer);
    return answer;
  } catch (error) {
    const recalled = recall<Answer>(key);
    if (recalled && isPassing(error)) return recalled;
    throw error;
  }
}

/** Whether trying again later may help. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status === 0 || error.status === 408 || error.status >= 500;
}
