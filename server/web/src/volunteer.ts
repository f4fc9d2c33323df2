import "./shared/style.css";
import { Api, path } from "./shared/api";
import {
  action,
  brand,
  type Child,
  card,
  empty,
  fill,
  h,
  header,
  labelled,
  later,
  load,
  main,
  problem,
  select,
} from "./shared/dom";
import type { Calibrations, Participation, SensorToken } from "./shared/types";
import { approvalCard, calibrationCard } from "./volunteer/calibration";
import { dataCard, privacyCard } from "./volunteer/own-data";
import { Queue } from "./volunteer/queue";
import { sendCard } from "./volunteer/send";
import { adopt, freshOrRecalled, type Identity, identities, nameOf } from "./volunteer/storage";

/** Makes this the phone's sensor, and takes the code out of the address, where it could be shared by mistake. */
function become(identity: Identity): Promise<undefined> {
  adopt(identity);
  history.replaceState(null, "", location.pathname);
  return show();
}

function invitation(campaign: string, code: string): Child {
  const join = async () =>
    become({ campaign, ...(await new Api("v1", code).campaign(campaign).json<SensorToken>("POST", "join")) });
  return [
    h("h1", {}, `Join ${campaign}`),
    card(
      "Before you join",
      h(
        "p",
        {},
        "You send what your sensor shows, with your position. The organiser can see both, but the public never sees your name, home or route.",
      ),
      h("p", {}, "You need no account, and you can download or erase your readings at any time."),
      action("Join", join, "primary"),
    ),
  ];
}

async function sensorPage(identity: Identity): Promise<Child> {
  const participation = await freshOrRecalled<Participation>(identity, path`sensors/${identity.sensor}/participation`);
  const queue = new Queue(identity);
  const calibrations = later(async () => {
    const answer = await freshOrRecalled<Calibrations>(identity, path`sensors/${identity.sensor}/calibration`);
    if (!participation.approved && !answer.calibrations.some(({ computed_at }) => computed_at)) return approvalCard();
    const unitOf = (name: string) => participation.quantities.find(({ quantity }) => quantity === name)?.unit ?? "";
    return h("div", "stack", ...answer.calibrations.map((record) => calibrationCard(record, unitOf(record.quantity))));
  });
  return [
    sendCard(participation, queue),
    calibrations,
    dataCard(identity, queue),
    privacyCard(identity, participation, show),
  ];
}

async function page(): Promise<Child> {
  const { campaign, sensor, token, join } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const known = identities();
  if (campaign && sensor && token) {
    // A code that no longer works must not replace one that does.
    await freshOrRecalled({ campaign, sensor, token }, path`sensors/${sensor}/participation`);
    return become({ campaign, sensor, token });
  }
  if (campaign && join) {
    // Scanning the poster again leads back to one's own sensor, unless its token has been revoked.
    const member = known.find((identity) => identity.campaign === campaign);
    const isValid =
      member && (await freshOrRecalled(member, path`sensors/${member.sensor}/participation`).catch(() => null));
    return isValid ? become(member) : invitation(campaign, join);
  }
  const [identity] = known;
  if (!identity) return empty("Scan the QR code that the organiser gave you to begin.");
  fill(header, brand(identity.campaign));
  const change = (name: string) => become(known.find((other) => nameOf(other) === name) ?? identity);
  return [
    h("h1", {}, identity.sensor),
    known.length > 1 && labelled("Sensors on this phone", select(known.map(nameOf), nameOf(identity), change)),
    await sensorPage(identity).catch(problem),
  ];
}

async function show(): Promise<undefined> {
  await load(main, () => page());
}

main.className = "narrow";
fill(header, brand("crowdcal"));
addEventListener("hashchange", show);
void show();
// Browsers offer this only over HTTPS and on the machine itself.
void navigator.serviceWorker?.register("assets/worker.js", { scope: "volunteer" });
