// Reads the paths of check_exports.py's jobs, one a line. Fails if any export is invalid or strays.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import validator from "gltf-validator";
import { AnimationClip, AnimationMixer, LoopOnce, PropertyBinding, Texture, Vector3 } from "three";
import { BVHLoader } from "three/addons/loaders/BVHLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

// Both sides hold float32, whose rounding grows with the size of the scene.
const ROUNDING = 4e-6;

async function invalidities(bytes) {
  const { issues } = await validator.validateBytes(bytes, { maxIssues: 0, writeTimestamp: false });
  const errors = issues.messages.filter((issue) => issue.severity === 0);
  return errors.map((issue) => `${issue.code} at ${issue.pointer}: ${issue.message}`);
}

function open(bytes) {
  // Node has nothing to decode pictures with.
  const blank = () => ({ name: "blank", loadTexture: async () => new Texture() });
  return new GLTFLoader().register(blank).parseAsync(bytes.buffer, "");
}

// A mixer for each object, as one for all would search the whole scene for every track.
function play(scene, clip) {
  const objects = new Map();
  scene.traverse((object) => objects.set(object.name || object.uuid, object));
  return (clip?.tracks ?? []).map((track) => {
    const mixer = new AnimationMixer(objects.get(PropertyBinding.parseTrackName(track.name).nodeName));
    const action = mixer.clipAction(new AnimationClip("", clip.duration + 1, [track]));
    action.setLoop(LoopOnce).play();
    return mixer;
  });
}

// The worst distance between matching columns of world matrices, beyond rounding.
async function straying(gltf, clip, { nodes, times, worlds }) {
  const objects = await Promise.all(nodes.map((node) => gltf.parser.getDependency("node", node)));
  const mixers = play(gltf.scene, clip);
  let worst = 0;
  times.forEach((time, row) => {
    for (const mixer of mixers) mixer.setTime(time);
    gltf.scene.updateMatrixWorld(true);
    const size = worlds[row].flat(2).reduce((most, each) => Math.max(most, Math.abs(each)), 0);
    objects.forEach(({ matrixWorld: { elements } }, place) => {
      for (let column = 0; column < 4; column++) {
        const gaps = worlds[row][place].map((line, i) => line[column] - elements[4 * column + i]);
        worst = Math.max(worst, Math.hypot(...gaps) - ROUNDING * size);
      }
    });
  });
  for (const mixer of mixers) mixer.stopAllAction();
  return worst;
}

function strayingOfBvh(bytes, { times, places }) {
  const { skeleton, clip } = new BVHLoader().parse(new TextDecoder().decode(bytes));
  const joints = skeleton.bones.filter((bone) => bone.name !== "ENDSITE");
  // Its tracks are bound here, in their order, since names with dots in them defeat its mixer.
  const curves = clip.tracks.map((track) => track.createInterpolant());
  let worst = 0;
  times.forEach((time, row) => {
    joints.forEach((joint, number) => {
      joint.position.fromArray(curves[2 * number].evaluate(time));
      joint.quaternion.fromArray(curves[2 * number + 1].evaluate(time));
      const wanted = new Vector3(...places[row][number]);
      worst = Math.max(worst, joint.getWorldPosition(new Vector3()).distanceTo(wanted));
    });
  });
  return worst;
}

async function strayingOfGltf(bytes, { takes }) {
  const gltf = await open(bytes);
  const clips = [...gltf.animations];
  const names = (gltf.parser.json.animations ?? []).map((each, n) => each.name ?? `animation ${n}`);
  let worst = 0;
  for (const take of takes) {
    // A clip that moves nothing is left out of the file.
    const clip = names[0] === take.name ? (names.shift(), clips.shift()) : undefined;
    worst = Math.max(worst, await straying(gltf, clip, take));
  }
  return worst;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { name, path, tolerance, ...job } = JSON.parse(readFileSync(line, "utf8"));
  const bytes = new Uint8Array(readFileSync(path));
  const faults = job.takes ? await invalidities(bytes) : [];
  const worst = await (job.takes ? strayingOfGltf : strayingOfBvh)(bytes, job);
  if (!(worst <= tolerance)) faults.push(`three.js is further off than ${tolerance}`);
  const size = `${Math.ceil(bytes.length / 1000)} kB`;
  console.log(`${faults.length ? "FAIL" : "ok  "} ${name}: ${size}, off by ${worst.toPrecision(2)}`);
  for (const fault of faults.slice(0, 5)) console.log(`     ${fault}`);
  if (faults.length) process.exitCode = 1;
}
