"""The Python contenders. Each imports its library late, so that a process holds only one."""

import platform
from importlib.metadata import version

import numpy as np

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


def read_tracks(folder, count):
    """The phase and the {attribute: (times, values)} of each of the first `count` entities."""
    phases, curves = np.fromfile(folder / "phases.bin"), {}
    for name, width in WIDTHS.items():
        times = np.fromfile(folder / f"{name}_times.bin", np.float32).reshape(len(phases), -1)
        values = np.fromfile(folder / f"{name}.bin", np.float32).reshape(*times.shape, width)
        curves[name] = times.astype(float), values.astype(float)
    for i, phase in enumerate(phases[:count].tolist()):
        yield phase, {name: (times[i], values[i]) for name, (times, values) in curves.items()}


class Engine:
    def __init__(self, kind, count, folder):
        from benchmarks import workloads

        self.version = (
            f"keyframe-engine {version('keyframe-engine')}, "
            f"Python {platform.python_version()}, numpy {np.__version__}"
        )
        self.kind, self.count = kind, count
        self.scene = getattr(workloads, kind)(count)
        if self.scene.kernels == "compiled":
            self.version += f", numba {version('numba')}"

    def tick(self, dt):
        self.scene.tick(dt)
        return self.scene.world_matrices()

    def poses(self):
        matrices = self.scene.world_matrices(sorted(self.scene.entities))
        if self.kind == "crowd":
            # Each character's joints follow the entity that it was placed under.
            return matrices.reshape(self.count, -1, 4, 4)[:, 1:]
        if self.kind == "limbs":
            # Solvers may bend a limb any way, so only the places of the ends are compared.
            return matrices[-self.count :] * (0, 0, 0, 1)
        return matrices


class Panda3D:
    """A looping C++ interval per entity, all stepped by one call with no Python in between."""

    def __init__(self, kind, count, folder):
        from panda3d import core, direct

        # Caching transforms that never recur only slows it down.
        core.load_prc_file_data("", "transform-cache false\ngarbage-collect-states false")
        self.version = f"Panda3D {version('panda3d')}"
        self.clock = core.ClockObject.get_global_clock()
        self.clock.set_mode(core.ClockObject.M_slave)
        self.clock.set_frame_time(0)
        self.manager = direct.CIntervalManager.get_global_ptr()
        self.root, self.nodes = core.NodePath("root"), []
        lerp, meta = direct.CLerpNodePathInterval, direct.CMetaInterval
        setters = {
            "translation": (lerp.set_start_pos, lerp.set_end_pos),
            "rotation": (lerp.set_start_quat, lerp.set_end_quat),
            "scale": (lerp.set_start_scale, lerp.set_end_scale),
        }
        for i, (phase, curves) in enumerate(read_tracks(folder, count)):
            node, whole = self.root.attach_new_node("entity"), meta(f"entity {i}")
            whole.set_precision(1e8)  # By default it rounds key times to milliseconds.
            for name, (times, values) in curves.items():
                if name == "rotation":
                    keys = [core.Quat(w, x, y, z) for x, y, z, w in values.tolist()]
                else:
                    keys = [core.Vec3(*value) for value in values.tolist()]
                set_start, set_end = setters[name]
                for k, span in enumerate(np.diff(times).tolist()):
                    leg = lerp(name, span, lerp.BT_no_blend, True, False, node, core.NodePath())
                    set_start(leg, keys[k])
                    set_end(leg, keys[k + 1])
                    whole.add_c_interval(leg, times[k], meta.RS_level_begin)
            whole.loop()
            whole.set_t(phase)
            self.nodes.append(node)

    def tick(self, dt):
        self.clock.set_frame_time(self.clock.get_frame_time() + dt)
        self.manager.step()

    def poses(self):
        # An interval shows its last pose on the step in which it loops, and catches up on the next.
        self.manager.step()
        return np.array([node.get_mat(self.root) for node in self.nodes]).transpose(0, 2, 1)


class Pygfx:
    """One mixer with a clip per entity."""

    def __init__(self, kind, count, folder):
        import pygfx
        from pygfx import animation

        self.version = f"pygfx {version('pygfx')}"
        self.mixer, self.scene = animation.AnimationMixer(), pygfx.Scene()
        blends = dict.fromkeys(WIDTHS, animation.LinearInterpolant)
        blends["rotation"] = animation.QuaternionLinearInterpolant
        for phase, curves in read_tracks(folder, count):
            node = pygfx.WorldObject()
            self.scene.add(node)
            tracks = [
                animation.KeyframeTrack(name, node, name, times, values, blends[name])
                for name, (times, values) in curves.items()
            ]
            self.mixer.clip_action(animation.AnimationClip(tracks=tracks)).play().time = phase

    def tick(self, dt):
        self.mixer.update(dt)
        return self.poses()

    def poses(self):
        return [node.world.matrix for node in self.scene.children]


SIDES = {"engine": Engine, "panda3d": Panda3D, "pygfx": Pygfx}
