"""Checks on saved trees. The libraries trust what they load, and crash or hang on a stray index."""

import json
import re
from collections.abc import Sequence


def checked_xgboost(saved: bytes) -> bytes:
    model = json.loads(saved)
    params, booster = model["learner"]["learner_model_param"], model["learner"]["gradient_booster"]
    trees, count = booster["model"]["trees"], len(booster["model"]["trees"])
    _verify(booster["name"] == "gbtree" and params["num_class"] == "0")
    _verify(params.get("num_target", "1") == "1")
    _verify(booster["model"]["gbtree_model_param"]["num_trees"] == str(count))
    _verify(booster["model"]["tree_info"] == [0] * count)
    _verify(booster["model"].get("iteration_indptr") in (None, [*range(count + 1)]))
    for number, tree in enumerate(trees):
        left, right, nodes = tree["left_children"], tree["right_children"], len(tree["parents"])
        _verify(tree["id"] == number and tree["tree_param"]["size_leaf_vector"] in ("0", "1"))
        _verify(tree["tree_param"]["num_nodes"] == str(nodes) and nodes == len(left) > 0)
        _verify(not any(tree["split_type"]) and not tree["categories_nodes"])
        _verify(all(0 <= index < int(params["num_feature"]) for index in tree["split_indices"]))
        _verify(all(0 <= parent < nodes for parent in tree["parents"][1:]))
        for node, children in enumerate(zip(left, right, strict=True)):
            paired = node < children[0] == children[1] - 1 < nodes - 1
            _verify(paired or children == (-1, -1))
    return json.dumps(model).encode()


def checked_lightgbm(saved: str) -> str:
    """Without `tree_sizes`, LightGBM parses in one thread, where a fault is an exception."""
    text = re.sub(r"^tree_sizes=.*\n", "", saved[: saved.index("end of trees")], flags=re.M)
    head, *trees = (
        dict(line.partition("=")[::2] for line in part.split("\n"))
        for part in text.split("\nTree=")
    )
    _verify(head["num_class"] == head["num_tree_per_iteration"] == "1")
    _verify(head["objective"] == "regression")
    for tree in trees:
        leaves = int(tree["num_leaves"])
        _verify(tree["num_cat"] == tree["is_linear"] == "0")
        _verify(len(tree["leaf_value"].split()) == leaves > 0)
        features = _numbers(tree["split_feature"], leaves - 1)
        _verify(all(0 <= index <= int(head["max_feature_idx"]) for index in features))
        _verify(all(kind % 2 == 0 for kind in _numbers(tree["decision_type"], leaves - 1)))
        for side in ("left_child", "right_child"):  # a leaf's number is stored negated
            for node, child in enumerate(_numbers(tree[side], leaves - 1)):
                _verify(-leaves <= child < 0 or node < child < leaves - 1)
    return text + "end of trees\n"


def _numbers(line: str, count: int) -> Sequence[int]:
    _verify(len(line.split()) == count)
    return [int(word) for word in line.split()]


def _verify(condition: bool) -> None:
    if not condition:
        raise ValueError("its trees are malformed")
