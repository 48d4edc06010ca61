// Prints, as JSON, what three.js plays of each FBX or glTF file, and what Khronos's validator finds.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import * as THREE from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

globalThis.self = globalThis.window = globalThis;
globalThis.ProgressEvent ??= Event;
THREE.TextureLoader.prototype.load = (_, done) => (done?.(new THREE.Texture()), new THREE.Texture());
console.warn = () => {};

async function load(path, bytes) {
  const buffer = bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length);
  if (path.endsWith(".fbx")) {
    const scene = new FBXLoader().parse(buffer, "");
    return { scene, animations: scene.animations, unit: scene.userData.unitScaleFactor / 100 };
  }
  const { issues } = await validator.validateBytes(new Uint8Array(bytes), { maxIssues: 0 });
  const errors = issues.messages.filter((each) => each.severity === 0);
  return { ...(await new GLTFLoader().parseAsync(buffer, "")), unit: 1, errors };
}

const nameOf = (node) => node.userData.originalName ?? node.userData.name ?? node.name;

async function read(path) {
  const { scene, animations, unit, errors = [] } = await load(path, readFileSync(path));
  const nodes = [], meshes = [];
  scene.traverse((node) => node !== scene && (node.isMesh ? meshes : nodes).push(node));
  const pose = () => {
    scene.updateMatrixWorld(true);
    const point = new THREE.Vector3();
    const skin = meshes.flatMap((mesh) => {
      const count = mesh.geometry.attributes.position.count;
      return Array.from({ length: count }, (_, index) =>
        mesh.getVertexPosition(index, point).applyMatrix4(mesh.matrixWorld).toArray(),
      );
    });
    const bounds = new THREE.Box3().setFromArray(skin.flat());
    return { nodes: nodes.map((node) => node.matrixWorld.toArray()), bounds: [bounds.min.toArray(), bounds.max.toArray()] };
  };
  const rest = pose(), clips = {};
  for (const clip of animations) {
    const mixer = new THREE.AnimationMixer(scene), action = mixer.clipAction(clip);
    action.setLoop(THREE.LoopOnce).play().clampWhenFinished = true;
    const poses = [0, 0.25, 0.5, 0.75, 1].map((share) => (mixer.setTime(share * clip.duration), pose()));
    clips[clip.name] = { seconds: clip.duration, poses, extras: clip.userData };
    mixer.stopAllAction();
  }
  const parents = nodes.map((node) => (node.parent === scene ? null : nameOf(node.parent)));
  return { names: nodes.map(nameOf), parents, meshes: meshes.length, unit, errors, rest, clips };
}

const found = [];
for (const path of process.argv.slice(2)) found.push(await read(path));
console.log(JSON.stringify(found));
