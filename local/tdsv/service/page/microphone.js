// Records as WAV, without the browser's codec and clean-up, which change a voice.

const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it for this site (the icon beside the address), then try again.",
  NotFoundError: "There is no microphone. Connect one, then try again.",
  NotReadableError: "Another program is using the microphone. Close it, then try again.",
};

export async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers give a microphone only to HTTPS pages and to localhost. Open this page there.");
  }
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: { ...RAW, channelCount: 1 } });
  } catch (error) {
    throw new Error(ADVICE[error.name] ?? `The microphone cannot be used: ${error.message}`);
  }
}

export function closeMicrophone(stream) {
  stream.getTracks().forEach((track) => track.stop());
}

// Starts to record, and gives a function that stops and gives the file.
export async function record(showLevelDb) {
  const context = new AudioContext();
  await context.audioWorklet.addModule(new URL("tap.js", import.meta.url));
  const stream = await openMicrophone().catch((error) => {
    context.close();
    throw error;
  });
  const tap = new AudioWorkletNode(context, "tap", { numberOfOutputs: 0 });
  const blocks = [];
  let peak = 0;
  tap.port.onmessage = ({ data }) => {
    blocks.push(Int16Array.from(data, (x) => Math.round(32767 * Math.max(-1, Math.min(1, x)))));
    peak = Math.max(0.98 * peak, ...data.map(Math.abs));
    showLevelDb(20 * Math.log10(peak + 1e-6));
  };
  context.createMediaStreamSource(stream).connect(tap);
  return () => {
    tap.port.onmessage = null;
    closeMicrophone(stream);
    context.close();
    showLevelDb(-120);
    return wav(blocks, context.sampleRate);
  };
}

function wav(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const u32 = (...numbers) => new Uint32Array(numbers);
  const u16 = (...numbers) => new Uint16Array(numbers);
  const format = ["fmt ", u32(16), u16(1, 1), u32(rate, 2 * rate), u16(2, 16)];
  return new Blob(["RIFF", u32(36 + size), "WAVE", ...format, "data", u32(size), ...blocks]);
}
