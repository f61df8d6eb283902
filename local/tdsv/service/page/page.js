// All that comes from the user or the service is shown through textContent, and so stays text.

import { closeMicrophone, openMicrophone, record } from "./microphone.js";

const LONGEST_MS = 20000;
const $ = (id) => document.getElementById(id);
const REASONS = {
  match: () => "It is the enrolled voice, and the right words.",
  voice: () => "It does not sound like the enrolled voice.",
  words: ({ slip }) => `The words differ: expected ${slip.expected || "nothing"}, heard ${slip.heard || "nothing"}.`,
  audio: ({ problem }) => `The sound cannot be judged: ${problem}.`,
  "too little speech": () => "Too little speech was heard. Check the microphone's level.",
};
const ADVICE = {
  unauthorized: "The key is wrong. It is TDSV_API_KEY, or what the service printed when it started.",
  unknown_speaker: "Nobody is enrolled under this name. Enrol first.",
};

class Cancelled extends Error {}

async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${$("key").value.trim()}` };
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(`v1/${path}`, { method, headers, body }).catch(() => {
    throw new Error("The service does not answer. Check that it is running.");
  });
  const result = await response.json();
  if (!response.ok) throw Object.assign(new Error(ADVICE[result.code] ?? result.error), result);
  return result;
}

function form(...fields) {
  const data = new FormData();
  for (const [name, value] of fields) data.append(name, value);
  return data;
}

function item(text, className) {
  return Object.assign(document.createElement("li"), { textContent: text, className });
}

function conclude(verdict, isGood, detail) {
  Object.assign($("verdict"), { textContent: verdict, className: isGood ? "good" : "bad" });
  $("detail").textContent = detail;
}

// The button is never `disabled`, which would take the keyboard's focus from it.
function pressed(label, limitMs) {
  const button = $("record");
  let timer;
  Object.assign(button, { textContent: label, className: limitMs ? "recording" : "", ariaDisabled: false });
  button.focus();
  return new Promise((resolve, reject) => {
    button.onclick = resolve;
    $("cancel").onclick = () => reject(new Cancelled());
    if (limitMs) timer = setTimeout(resolve, limitMs);
  }).finally(() => {
    clearTimeout(timer);
    Object.assign(button, { textContent: "Wait", className: "", ariaDisabled: true });
  });
}

async function hear(step, prompt) {
  $("step").textContent = step;
  $("prompt").textContent = prompt;
  $("start").hidden = true;
  $("speak").hidden = false;
  await pressed("Record");
  const stop = await record((db) => { $("level").value = db; });
  return pressed("Stop", LONGEST_MS).then(stop, (error) => {
    stop();
    throw error;
  });
}

function described(number, report) {
  const measures = `${report.speech_s.toFixed(1)} s of speech, level ${report.level_db.toFixed(0)} dB, ` +
    `${report.snr_db.toFixed(0)} dB above the noise, up to ${report.bandwidth_hz} Hz, ` +
    `${report.clipped_percent}% clipped.`;
  return item(`Phrase ${number} ${report.problem || "is good"}. ${measures}`, report.problem ? "bad" : "");
}

async function enroll(name) {
  const path = `speakers/${encodeURIComponent(name)}`;
  const known = await call("GET", path).catch((error) => {
    if (error.code !== "unknown_speaker") throw error;
  });
  if (known && !confirm(`${name} is enrolled already. Replace that voiceprint?`)) return;
  const { prompts } = await call("GET", "enrollment-prompts");
  const takes = prompts.map(() => null);
  const pair = (k) => [["text", prompts[k]], ["audio", takes[k]]];
  const lines = [];
  const show = (k, report) => {
    lines[k] = described(k + 1, report);
    $("takes").replaceChildren(...lines);
    if (report.problem) takes[k] = null;
  };
  for (;;) {
    for (let k; (k = takes.indexOf(null)) >= 0;) {
      takes[k] = await hear(`Phrase ${k + 1} of ${prompts.length}`, prompts[k]);
      show(k, await call("POST", "recordings", form(...pair(k))).catch(unreadable));
    }
    try {
      const all = form(...prompts.flatMap((_, k) => pair(k)));
      const done = await call("PUT", `${path}?overwrite=${Boolean(known)}`, all);
      return conclude(`Enrolled ${done.name}`, true, `${done.speech_s.toFixed(1)} s of speech. Now log in.`);
    } catch (error) {
      if (!error.heard?.some((report) => report.problem)) throw error;
      error.heard.forEach((report, k) => show(k, report));
    }
  }
}

// Stop was pressed before any sound came. That need not cost the earlier phrases.
function unreadable(error) {
  if (error.code !== "bad_audio") throw error;
  const nothing = { speech_s: 0, level_db: -120, snr_db: 0, bandwidth_hz: 0, clipped_percent: 0 };
  return { ...nothing, problem: "holds no sound: record it again" };
}

async function logIn(name) {
  const challenge = await call("POST", "challenges", JSON.stringify({ name }));
  const audio = await hear(`Log in as ${name}`, challenge.prompt);
  const decision = await call("POST", `challenges/${challenge.id}`, form(["audio", audio], ["name", name]));
  const score = `Score ${decision.score.toFixed(1)}, threshold ${decision.threshold.toFixed(1)}.`;
  const legend = decision.words.length ? " Under each word is what it says for (+) or against (−) the voice." : "";
  conclude(decision.accepted ? `Welcome, ${decision.name}` : "Rejected", decision.accepted,
    `${REASONS[decision.reason](decision)} ${score}${legend}`);
  $("words").replaceChildren(...decision.words.map(({ label, contribution }, k) => {
    const isFor = contribution >= 0;
    const kind = k === decision.slip?.position ? "slip" : isFor ? "good" : "bad";
    return item(`${label}\n${isFor ? "+" : "−"}${Math.abs(contribution).toFixed(1)}`, kind);
  }));
}

let isBusy = false;
$("start").onsubmit = async (event) => {
  event.preventDefault();
  if (isBusy) return;
  isBusy = true;
  for (const id of ["problem", "verdict", "detail", "words", "takes"]) $(id).replaceChildren();
  try {
    closeMicrophone(await openMicrophone()); // before a challenge is drawn, which would count as a failure
    await (event.submitter === $("enroll") ? enroll : logIn)($("name").value.trim());
  } catch (error) {
    if (!(error instanceof Cancelled)) $("problem").textContent = error.message;
  } finally {
    isBusy = false;
    $("speak").hidden = true;
    $("start").hidden = false;
    $("login").focus();
  }
};

// The address that the service prints has the key after "#", which browsers send to nobody.
const key = new URLSearchParams(location.hash.slice(1)).get("key");
if (key) {
  sessionStorage.key_of_service = key;
  history.replaceState(null, "", location.pathname);
}
$("key").value = sessionStorage.key_of_service ?? "";
