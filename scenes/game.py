"""Collect the gold. Up walks, shift runs, left and right steer, and space waves."""

from pathlib import Path

import numpy as np

import engine as e

GOLD = [(0, -3), (4, -6), (-5, -4), (-3, 4), (6, 3)]
MOVES = e.StateMachine(
    {"idle": "idle", "move": e.Layer({1.1: "walk", 3: "run"}, at="speed"), "wave": "wave"},
    e.Transition("*", "wave", "wave"),
    e.Transition("idle", "move", ("speed", ">", 0)),
    e.Transition("move", "idle", ("speed", "==", 0)),
    e.Transition("wave", "idle", "finish"),
    speed=0,
)


def build(scene: e.Scene) -> None:
    scene.spawn(e.Cylinder(9, 0.1), e.Material("darkseagreen"), e.Transform((0, -0.05, 0)))
    pose, walker = e.Transform(), e.read(Path(__file__).parent / "data" / "walker.glb")
    hero = scene.place(walker, pose, MOVES, e.RootMotion(from_feet=True), name="hero")
    behind, ahead = e.Follow(hero, (0, 4, 7), smoothing=0.3), e.LookAt(hero)
    scene.spawn(e.Camera(orbit=False), behind, ahead)
    gold = {
        scene.spawn(e.Sphere(0.25), e.Material("gold", metallic=0.8), e.Transform((x, 0.8, z))): (
            x,
            0,
            z,
        )
        for x, z in GOLD
    }
    speed = heading = 0.0

    def control(event: e.Event) -> None:
        nonlocal speed, heading
        wanted = (3 if scene.held("shift") else 1.1) * scene.held("up")
        speed += np.clip(wanted - speed, -12 * event.dt, 6 * event.dt)
        scene.set_parameters(hero, speed=speed)
        if turn := scene.held("left") - scene.held("right"):
            heading += 150 * turn * event.dt
            pose.euler_degrees = (0, heading, 0)
        for ball, place in list(gold.items()):
            if np.linalg.norm(scene.get(hero, "translation") - place) < 0.7:
                scene.tween(ball, "scale", 0, 0.3, easing="back-in")
                del gold[ball]
                if not gold:
                    scene.trigger(hero, "wave")
        scene.caption = f"{len(gold)} to go    arrows: walk    shift: run    space: wave"

    scene.on("tick", control)
    scene.on_key("space", lambda: scene.trigger(hero, "wave"))
