// The suite. `?emulated` leaves subgroups unused, and `?only=PATTERN` picks tests.
import "./verbs.js";
import "./errors.js";
import "./devices.js";
import "./example.js";
import { requestAdapter } from "../../page/rig.js";
import { runTests } from "./harness.js";
import { Station } from "./station.js";

async function openStation() {
  const device = await (await requestAdapter()).requestDevice({ requiredFeatures: ["subgroups"] });
  console.log(`${device.adapterInfo.vendor} ${device.adapterInfo.architecture}`);
  if (new URLSearchParams(location.search).has("emulated"))
    return new Station(device, { emulateSubgroups: true });
  return new Station(device, { lanes: Math.min(device.adapterInfo.subgroupMinSize, 32) });
}

// Shared by the tests, so that each kernel is compiled once.
const usual = openStation();
runTests(() => usual);
