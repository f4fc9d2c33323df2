// The parts of the server's answers that the pages use. proto/openapi.yaml has them in full.

export type Status = "reference" | "absolute" | "inferred" | "relative" | "uncalibrated" | "faulty";

export interface Quantity {
  quantity: string;
  unit: string;
}

export interface Settings {
  quantities: Record<string, { unit: string }>;
  array?: object;
}

export interface Activity {
  last_contact: string | null;
  newest_reading: string | null;
  accepted: number;
  rejected: number;
  share_without_fix: number | null;
  last_rejection: { at: string; field: string; message: string } | null;
}

export interface CampaignSummary extends Activity {
  campaign: string;
  quantities: string[];
  sensors: number;
}

export interface Sensor extends Activity {
  sensor: string;
  role: "sensor" | "reference";
  origin: "enrolled" | "joined" | "seen";
  statuses: { quantity: string; status: Status; reason?: string }[];
}

export interface Calibration {
  sensor: string;
  quantity: string;
  status: Status;
  reason?: string;
  offset: number;
  gain: number;
  offset_sd: number | null;
  gain_sd: number | null;
  offset_gain_correlation: number | null;
  correction: { form: string };
  fitted_range: [number, number] | null;
  rendezvous?: number;
  hops?: number | null;
  faults: { from: string | null; to: string | null; reason: string }[];
  periods?: { from: string | null; knots: { time: string | null; gain: number }[] }[];
  computed_at: string | null;
}

export interface Calibrations {
  calibrations: Calibration[];
}

export interface HeldOutError {
  count: number;
  rmse_before: number;
  rmse_after: number;
}

export interface Outcome {
  quantity: string;
  failure: string | null;
  readings: number;
  rendezvous: number;
  evidence: { held_out: HeldOutError | null; references_left_out: { error: HeldOutError | null }[] };
  advice: { visits: { group: string[]; sensor: string; reference: string }[] };
  warnings: string[];
}

export interface Run {
  run: number;
  state: "queued" | "running" | "done" | "failed";
  started_at: string | null;
  finished_at: string | null;
  error: string | null;
  outcomes?: Outcome[];
}

export interface Receipt {
  accepted: number;
  rejected: number;
  errors: { row: number; field: string; message: string }[];
  notes?: string[];
}

export interface SensorToken {
  sensor: string;
  token: string;
}

export interface Rules {
  cell_m: number;
  period_s: number;
  delay_s: number;
  min_sensors: number;
  trim_m: number;
  stop_s: number;
}

export interface Participation {
  quantities: Quantity[];
  rules: Rules | null;
  approved: boolean;
  fixed: boolean;
  shown_alone: boolean;
}
