// The three.js side of the race: `node three.mjs KIND COUNT FOLDER`. worker.py explains the verbs.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

import * as THREE from "../../tools/node_modules/three/build/three.module.js";
import { CCDIKSolver } from "../../tools/node_modules/three/examples/jsm/animation/CCDIKSolver.js";

const DT = 1 / 60;
const PATH_SECONDS = 5;
const LOOP_TIMES = [0, 0.5, 1, 1.5, 2];
// It stops once it has converged. With 10, its ends miss by more than the race allows.
const CCD_ITERATIONS = 20;
const [kind, countText, folder] = process.argv.slice(2);
const count = Number(countText);

function read(name, Type = Float32Array) {
  const bytes = readFileSync(join(folder, `${name}.bin`));
  return new Type(bytes.buffer, bytes.byteOffset, bytes.length / Type.BYTES_PER_ELEMENT);
}

/** One of `parts` equal pieces of an array, as a view, so that no key is held twice. */
function piece(array, index, parts) {
  const size = array.length / parts;
  return array.subarray(index * size, (index + 1) * size);
}

const phases = read("phases", Float64Array);
const scene = new THREE.Scene();
// Otherwise the still root would recompose its own matrix every frame.
scene.matrixAutoUpdate = false;
const nodes = [];

function attach(node, parent = scene) {
  parent.add(node);
  nodes.push(node);
  return node;
}

function tracks() {
  const curves = [
    [THREE.VectorKeyframeTrack, ".position", "translation"],
    [THREE.QuaternionKeyframeTrack, ".quaternion", "rotation"],
    [THREE.VectorKeyframeTrack, ".scale", "scale"],
  ].map(([Track, path, name]) => [Track, path, read(`${name}_times`), read(name)]);
  const mixer = new THREE.AnimationMixer(scene);
  for (let i = 0; i < count; i++) {
    const own = curves.map(
      ([Track, path, times, values]) =>
        new Track(path, piece(times, i, count), piece(values, i, count)),
    );
    const clip = new THREE.AnimationClip("own", -1, own);
    mixer.clipAction(clip, attach(new THREE.Object3D())).play().time = phases[i];
  }
  return (dt) => mixer.update(dt);
}

/** The uniform cubic B-spline. The NURBSCurve add-on draws the same, but allocates on each call. */
class BSpline extends THREE.Curve {
  constructor(points) {
    super();
    this.points = points;
    // The default of 200 is too coarse to match the engine's constant speed.
    this.arcLengthDivisions = 2000;
  }

  getPoint(t, target = new THREE.Vector3()) {
    const p = this.points;
    const segments = p.length / 3 - 3;
    const segment = Math.min(Math.floor(t * segments), segments - 1);
    const u = t * segments - segment;
    const v = 1 - u;
    const a = (v * v * v) / 6;
    const b = ((3 * u - 6) * u * u + 4) / 6;
    const d = (u * u * u) / 6;
    const c = 1 - a - b - d;
    const i = 3 * segment;
    return target.set(
      a * p[i] + b * p[i + 3] + c * p[i + 6] + d * p[i + 9],
      a * p[i + 1] + b * p[i + 4] + c * p[i + 7] + d * p[i + 10],
      a * p[i + 2] + b * p[i + 5] + c * p[i + 8] + d * p[i + 11],
    );
  }
}

function paths() {
  const curve = new BSpline(read("points"));
  for (let i = 0; i < count; i++) attach(new THREE.Object3D());
  return (dt, now) => {
    for (let i = 0; i < count; i++) {
      const passes = (now + phases[i]) / PATH_SECONDS;
      const eased = (1 - Math.cos(Math.PI * (passes - Math.floor(passes)))) / 2;
      curve.getPointAt(eased, nodes[i].position);
    }
  };
}

function crowd() {
  const [times, rotations, bone] = ["times", "rotations", "bone"].map((name) => read(name));
  const parents = Array.from(read("parents"));
  const turns = parents.map(
    (_, j) =>
      new THREE.QuaternionKeyframeTrack(
        `j${j}.quaternion`,
        times,
        piece(rotations, j, parents.length),
      ),
  );
  const route = new THREE.VectorKeyframeTrack("j0.position", times, read("route"));
  const clip = new THREE.AnimationClip("shared", -1, [...turns, route]);
  const mixer = new THREE.AnimationMixer(scene);
  for (let i = 0; i < count; i++) {
    const joints = [];
    for (const [j, parent] of parents.entries()) {
      const joint = attach(new THREE.Bone(), parent < 0 ? scene : joints[parent]);
      joint.name = `j${j}`;
      joint.position.fromArray(bone);
      joints.push(joint);
    }
    mixer.clipAction(clip, joints[0]).play().time = phases[i];
  }
  return (dt) => mixer.update(dt);
}

/** Each limb has its own solver, as each skinned mesh does, and starts from its last solution. */
function limbs() {
  const [roots, loops] = [read("roots"), read("loops")];
  const mixer = new THREE.AnimationMixer(scene);
  const solvers = [];
  for (let i = 0; i < count; i++) {
    const bones = [0, 1, 2, 3].map(() => new THREE.Bone());
    const [root, elbow, end, target] = bones;
    scene.add(root.add(elbow), target);
    attach(end, elbow).position.x = elbow.position.y = 1;
    root.position.fromArray(roots, 3 * i);
    const keys = new THREE.VectorKeyframeTrack(".position", LOOP_TIMES, piece(loops, i, count));
    mixer.clipAction(new THREE.AnimationClip("own", -1, [keys]), target).play().time = phases[i];
    const links = [{ index: 1 }, { index: 0 }];
    const ik = { target: 3, effector: 2, links, iteration: CCD_ITERATIONS };
    solvers.push([new CCDIKSolver({ skeleton: { bones } }, [ik]), target]);
  }
  scene.updateMatrixWorld();
  return (dt) => {
    mixer.update(dt);
    for (const [solver, target] of solvers) {
      target.updateMatrixWorld();
      solver.update();
    }
  };
}

const animate = { tracks, paths, crowd, limbs }[kind]();
let clock = 0;

function advance(dt) {
  clock += dt;
  animate(dt, clock);
  scene.updateMatrixWorld();
}

function burst(seconds, least) {
  const durations = [];
  const until = performance.now() + 1000 * seconds;
  for (let began; (began = performance.now()) < until || durations.length < least; ) {
    advance(DT);
    durations.push((performance.now() - began) / 1000);
  }
  return durations;
}

function poses(path) {
  const matrices = new Float32Array(16 * nodes.length);
  const rows = new THREE.Matrix4();
  nodes.forEach((node, i) => rows.copy(node.matrixWorld).transpose().toArray(matrices, 16 * i));
  // Solvers may bend a limb any way, so only the places of the ends are compared.
  if (kind === "limbs") matrices.forEach((_, i) => i % 4 === 3 || (matrices[i] = 0));
  writeFileSync(path, matrices);
}

const peak = () => 1024 * process.resourceUsage().maxRSS;
const verbs = { time: () => clock, advance, burst, poses, peak };

console.log(JSON.stringify(`three.js r${THREE.REVISION}, Node.js ${process.versions.node}`));
for await (const line of createInterface({ input: process.stdin })) {
  const [verb, ...rest] = JSON.parse(line);
  console.log(JSON.stringify(verbs[verb](...rest) ?? null));
}
