"""After training: export and calibrate the saved model, tag dev and test with it, and report."""

import json
import sys
from dataclasses import replace
from typing import Any

from ner_lightning.atomic import write_file
from ner_lightning.evaluation.evaluation import Evaluation
from ner_lightning.evaluation.leaks import measure_recall
from ner_lightning.evaluation.plots import plot_run
from ner_lightning.evaluation.score_tables import as_range, tables
from ner_lightning.evaluation.tables import as_text
from ner_lightning.formats.write import json_line, lost_in_conlleval, to_conlleval
from ner_lightning.model.saving import with_graphs
from ner_lightning.search.calibration import Calibration
from ner_lightning.storage.model import SavedModel
from ner_lightning.storage.run import RunFolder
from ner_lightning.tagging.tagger import Tagger
from ner_lightning.text.type_map import TypeMap
from ner_lightning.training.datamodule import NerDataModule
from ner_lightning.training.model_card import model_card
from ner_lightning.training.new_names import report_new_names


def export_and_score(
    run: RunFolder, data: NerDataModule, summary: dict[str, Any], device: str
) -> None:
    """`summary` is what `metrics.json` holds besides the scores."""
    # The inputs in memory are those on disk, and may have a large encoder open already.
    saved = replace(SavedModel.load(run.model), featurizer=data.model.featurizer)
    model = with_graphs(replace(saved, calibration=Calibration()))
    tagger = Tagger(model, device)
    held_out = {name: each for name, each in data.splits.named().items() if name != "train"}
    results = {name: Evaluation.run(tagger, corpus) for name, corpus in held_out.items()}
    calibration = Calibration()
    if data.dev_can_calibrate:
        own = (
            Evaluation.run(tagger.without_rules, held_out["dev"]) if model.rules else results["dev"]
        )
        if own.correct.any():
            calibration = Calibration.fit(own.confidences, own.correct)
    recall_data = measure_recall(
        tagger, data.prepared.train, held_out.get("dev"), data.prepared.trained_on
    )
    replace(model, calibration=calibration, recall_data=recall_data).save(
        run.model, same_inputs=True
    )

    metrics = {}
    for name, result in results.items():
        result.confidences = calibration(result.confidences)
        _write_predictions(run, name, result)
        if result.corpus.tagged:
            metrics[name] = result.scores()
            write_file(run.counts(name), result.unit_counts().as_json())
            print(f"\n{name}: token accuracy {metrics[name]['accuracy']:.4f}")
            print(as_text(tables(metrics[name])["Entities"]))
    if lost := sum(lost_in_conlleval(each.sentences, each.predicted) for each in results.values()):
        print(
            f"conlleval's columns cannot hold {lost:,} nested or overlapping span(s), so the "
            ".conll predictions have only the outermost. The scores count them all.",
            file=sys.stderr,
        )
    has_gold = any(scores["gold"] for scores in metrics.values())
    if has_gold and not any(scores["correct"] for scores in metrics.values()):
        print("This model finds no held-out entity; train longer, or on more.", file=sys.stderr)
    if (teacher := data.prepared.teacher) and metrics:
        # Its other types were not taught, so they are no mistakes.
        others = set(map(str.casefold, teacher.types)) - set(map(str.casefold, model.types))
        taught = TypeMap(dict.fromkeys(others, ""))
        summary["teacher"] = {
            name: Evaluation.run(teacher, held_out[name], taught).scores() for name in metrics
        }
        print()
        for name in metrics:
            scores = {"this model": metrics[name], "its teacher": summary["teacher"][name]}
            shown = (
                f"{who} {100 * s['f1']:.2f} {as_range(s['f1_interval'])}"
                for who, s in scores.items()
            )
            print(f"{name} F1: {', '.join(shown)}")
    if data.prepared.distant:
        report_new_names(run, tagger, data.prepared.distant)
    if summary["epochs"]:
        write_file(run.path / "curves.png", plot_run(summary["epochs"]))
    gold = data.splits.gold
    card = model_card(
        model, len(gold.sentences), gold.type_counts, metrics, data.prepared.not_gold.values()
    )
    write_file(run.model / "README.md", card)
    # Last, because this file marks the run as finished.
    write_file(run.metrics_file, json.dumps(metrics | summary, indent=1))
    kept = "Best model (epoch {}), predictions" if results else "Model (epoch {})"
    print(f"\n{kept.format(summary['best_epoch'])} and curves: {run.shown}")


def _write_predictions(run: RunFolder, split: str, result: Evaluation) -> None:
    rows = to_conlleval(result.sentences, result.predicted, result.corpus.tagged)
    write_file(run.predictions(split), "".join(rows))
    if result.corpus.is_raw:
        lines = map(json_line, result.text_records())
        write_file(run.predictions(split).with_suffix(".jsonl"), "".join(lines))
