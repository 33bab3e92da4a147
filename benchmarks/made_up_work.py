"""Made-up answers to kmeans that vary as a class's do, and disguises for copies of them.

A model wrote these phrases and idioms. Each choice among them favours the first, as a class does.
"""

import re
from dataclasses import dataclass, field, replace
from random import Random

from nbcloze.master.blanks import Gap
from nbcloze.master.model import Master

_CHOICE = re.compile(r"\{([^{}]*)\}")
_NAME = re.compile(r"\$(\w+)")
_NAMES = {
    "out": "result labels nearest out res answer assignments output lst r",
    "p": "point p x pt row sample vec pnt",
    "c": "centre c center ctr centroid cen m",
    "d": "distances dists d dist ds all_d dd",
    "i": "i j idx n index num q",
    "j": "j cluster label jj cl t",
    "best": "best min_dist smallest closest lowest b",
    "group": "members cluster_points group pts sel subset mine",
    "model": "model km run clf kmeans_model estimator mdl",
    "ax": "ax subplot axis a panel",
}
# Each answer is one of several plans, with choices inside it.
_CODE = {
    "assign": [
        "$out = {[]|list()}\nfor $p in points:\n"
        "    $d = [{squared_distance($p, $c)|squared_distance($c, $p)|np.sum(($p - $c) ** 2)"
        "|np.linalg.norm($p - $c)} for $c in centres]\n"
        "    $out.append({np.argmin($d)|$d.index(min($d))|int(np.argmin($d))"
        "|np.array($d).argmin()})\n"
        "return {np.array($out)|$out|np.asarray($out)|np.array($out, dtype=int)}",
        "$out = {np.zeros(len(points), dtype=int)|[0] * len(points)|np.empty(points.shape[0], int)}"
        "\nfor $i in range({len(points)|points.shape[0]}):\n"
        "    $best = {float('inf')|np.inf|1e18|10**9|math.inf}\n"
        "    for $j in range({len(centres)|centres.shape[0]|0, len(centres)}):\n"
        "        $d = {squared_distance(points[$i], centres[$j])"
        "|((points[$i] - centres[$j]) ** 2).sum()|squared_distance(centres[$j], points[$i, :])}\n"
        "        if {$d < $best|$best > $d}:\n"
        "{            $best = $d\n            $out[$i] = $j|            $out[$i] = $j\n"
        "            $best = $d|            $best, $out[$i] = $d, $j}\nreturn $out",
        "$d = {((points[:, None] - centres) ** 2).sum(axis=2)"
        "|np.linalg.norm(points[:, None, :] - centres[None, :, :], axis=-1)"
        "|np.sum(np.square(points[:, np.newaxis] - centres), axis=2)|cdist(points, centres)}\n"
        "return {np.argmin($d, axis=1)|$d.argmin(axis=1)|$d.argmin(1)}",
        "$d = np.{zeros|empty}(({len(points), len(centres)|points.shape[0], centres.shape[0]}))\n"
        "for $i, $p in enumerate(points):\n    for $j, $c in enumerate(centres):\n"
        "        {$d[$i, $j]|$d[$i][$j]} = squared_distance({$p, $c|$c, $p})\n"
        "return {np.argmin($d, axis=1)|$d.argmin(axis=1)|[np.argmin($p) for $p in $d]}",
        "$out = []\nfor $p in points:\n    $d = []\n    for $c in centres:\n"
        "        {$d.append(squared_distance($p, $c))|$d += [squared_distance($p, $c)]}\n"
        "    $best = {np.argmin($d)|$d.index(min($d))|np.argsort($d)[0]}\n"
        "    $out.append($best)\nreturn {np.array($out)|$out}",
    ],
    "move": [
        "$out = []\nfor $j in range({k|0, k}):\n"
        "    $group = {points[labels == $j]|points[np.where(labels == $j)]|points[labels == $j, :]"
        "|[$p for $p, $i in zip(points, labels) if $i == $j]}\n"
        "    $out.append({np.mean($group, axis=0)|sum($group) / len($group)|np.average($group, 0)})"
        "\nreturn {np.array($out)|np.vstack($out)|np.stack($out)}",
        "$out = np.{zeros|empty}((k, {points.shape[1]|len(points[0])|points.shape[-1]}))\n"
        "for $j in range(k):\n    {$out[$j]|$out[$j, :]} = "
        "{points[labels == $j].mean(axis=0)|np.mean(points[labels == $j], axis=0)"
        "|points[np.array(labels) == $j].mean(0)}\nreturn $out",
        "return np.{array|vstack|stack}([{points[labels == $j].mean(axis=0)"
        "|np.mean(points[labels == $j], axis=0)} for $j in range(k)])",
        "$out = np.zeros((k, {points.shape[1]|len(points[0])}))\n$d = {np.zeros(k)|[0] * k}\n"
        "for $i in range(len(points)):\n    $out[labels[$i]] += points[$i]\n"
        "    $d[labels[$i]] += 1\n{for $j in range(k):\n    $out[$j] /= $d[$j]\nreturn $out"
        "|return $out / np.array($d)[:, None]|return ($out.T / $d).T}",
    ],
    "random_runs": [
        "random_runs = []\nfor $i in range({4|len(axes)|0, 4}):\n"
        "    $model = KMeans({n_clusters=10|10}, {init='random', n_init=1|n_init=1, init='random'}"
        ", random_state={$i|$i + 1|$i * 10|42 + $i})\n    {$model.fit(X)|$model = $model.fit(X)}\n"
        "{    random_runs.append($model)\n    show_centres($model, axes[$i])"
        "|    show_centres($model, axes[$i])\n    random_runs.append($model)}",
        "random_runs = [KMeans({n_clusters=10|10}, init='random', n_init=1, random_state=$i).fit(X)"
        " for $i in {range(4)|[0, 1, 2, 3]|(1, 2, 3, 4)}]\n"
        "{for $model, $ax in zip(random_runs, axes):\n    show_centres($model, $ax)"
        "|for $i in range(4):\n    show_centres(random_runs[$i], axes[$i])"
        "|for $i, $model in enumerate(random_runs):\n    show_centres($model, axes[$i])}",
    ],
    "sweep": [
        "inertias = []\nfor k in k_values:\n"
        "    $model = KMeans({n_clusters=k|k}, {**quick|n_init=1, random_state=0})\n"
        "    $model.fit({X|pixels})\n    inertias.append({$model.inertia_|float($model.inertia_)})",
        "inertias = [KMeans({n_clusters=k|k}, **quick).fit(X).inertia_ for k in k_values]",
    ],
}
_COMMENTS = [
    "{loop|go|iterate|run} {over|through} {all the|each of the|every one of the|the} {points|rows}",
    "{find|get|pick|take|choose} the {closest|nearest} {centre|center|centroid|one}{| for it}",
    "{compute|calculate|get|work out} the {distance|squared distance} to {each|every} {centre|one}",
    "{store|save|keep|remember} {the result|it|the index|the value} {in a list|for later|here}",
    "{the new centre|each centre|it} is {the|just the|simply the} {mean|average} of its points",
    "{not sure|no idea|I wonder} {if|whether} {this|axis=0|the shape} is {right|ok|needed}{| here}",
    "{this|it|the loop} {takes|runs for|needs} {a while|ages|about a minute} on {my laptop|colab}",
    "{use|set|try} a {different|new|fresh} {seed|random state|start} {each time|for every run}",
]
_SCRATCH = [
    "print({X.shape|pixels.shape|len(X)|cluster_ids[:10]|type(X)|kmeans.inertia_})",
    "{table|results|shares|pixels}.{head()|describe()|shape|info()|tail(3)}",
    "plt.imshow(X[{0|5|17|100|42}].reshape(8, 8){, cmap='gray'|, cmap='Greys'|})\nplt.show()",
    "$p = np.array([[{0, 0|1, 2|1, 1}], [{3, 4|5, 5|10, 10}]])\nprint(assign($p, $p{|[::-1]}))",
    "for $i in range({10|3|5}):\n    print($i, {(cluster_ids == $i).sum()|inertias[$i]})",
    "from google.colab import drive\ndrive.mount('/content/drive')",
]
# Each answer makes these points in turn. A point is made in one of several ways, or left out.
_PROSE = {
    "mixing_written": [
        [
            "Cluster {A|B|C|D|E|F} {holds|contains|has|is made of} {almost only|mostly|nearly all"
            "|basically just|pretty much only} {zeros|the digit 0|0s|sixes|the number 4}.",
            "{The purest|The cleanest|The best|One very pure} cluster is {A|B|C|D}, {which is|with"
            "|where we see} {99%|almost 100%|over 95%|0.99} {zeros|digit 0|sixes}.",
            "{From the chart|Looking at the table|In my plot|As we can see}, {the zeros|the 0s"
            "|sixes} {end up|are|land|sit} {in their own cluster|together|in one group}.",
        ],
        [
            "Cluster {G|H|I|J} {mixes|is a mix of|contains both|confuses|combines} "
            "{1 and 8|ones and eights|3 and 9|1, 8 and 2|threes, fives and nines}.",
            "{On the other hand|In contrast|However|But|Meanwhile}, {1 and 8|the ones and eights"
            "|3 and 9} {are mixed up|get lumped together|share a cluster|overlap a lot}"
            "{| in G| in H| quite badly}.",
            "The {most mixed|worst|messiest|least pure} one is {G|H|J}{, with| and has|:} "
            "{about half|roughly 45%|lots of|many} {ones and eights|1s and 8s|nines and threes}.",
        ],
        [
            "{I think|I believe|Probably|My guess is that|It seems} {this is because|this happens "
            "since|the reason is that} {they|these digits|the two|such numbers} {look similar"
            "|have a similar shape|are written alike|use the same pixels}{| when handwritten"
            "| at this resolution| in 8x8 images}.",
            "{K-means|The algorithm|The model|It} {only|just|simply} {looks at|compares|uses|sees} "
            "{pixel values|the distance between pixels|raw pixels|Euclidean distance} {and not|not"
            "|rather than|instead of} {the labels|the meaning|the actual shape|strokes}.",
            "{Both|They both|These digits} {have|put|contain} {ink|dark pixels|a stroke|a line} "
            "{in the middle|in the centre|in the same places|down the centre}, so {they are close"
            "|the distance is small|they look the same to it|it cannot separate them}.",
        ],
        [
            "{The|Our|These} {pictures|images} are {only 8 by 8|very small|low resolution|blurry}"
            "{, so| which means| and so} {details|small loops|the differences|gaps} {get lost"
            "|disappear|are hard to see|hardly count}.",
            "{People|Everyone|Different writers} {write|draw} {digits|numbers|a one} {differently"
            "|in their own way|with a slant}{| too|, which makes it harder|, which does not help}.",
            "{Even I|A human|Honestly I} {would|could|might} {struggle|find it hard|fail} to "
            "{tell them apart|read some of them|see the difference}.",
        ],
    ],
    "elbow_written": [
        [
            "{Inertia|The inertia|This number} {always|will always|nearly always} {decreases|goes "
            "down|drops|gets smaller} {as|when|if} {k increases|we add clusters|k gets bigger"
            "|you use more centres}.",
            "{My friend|The friend|This argument|That} is {wrong|mistaken|flawed|not right} "
            "{because|since|as} {more clusters|a larger k|extra centres} {always|automatically"
            "|trivially} {means|gives|leads to} {lower|less|smaller} inertia.",
            "{You|We|One} {cannot|can't|should not} {compare|judge|pick} {k|models} {by|using"
            "|with} inertia {alone|only|like that}.",
        ],
        [
            "{If|When} {k equals|k is|we set k to} the number of {points|pictures|samples}, {the "
            "inertia|it} {is|would be|becomes} {zero|0}{, which is useless|, so what|}.",
            "{In the extreme|At the limit|Taken further}, {every|each} {point|picture|image} {is"
            "|gets|has} its own {cluster|centre}{| and we learn nothing| and nothing is grouped}.",
            "{That|This|100 clusters} {is|would be} {just|basically|a kind of} overfitting"
            "{| the data| to noise}.",
        ],
        [
            "I would {use|try|go with|apply} the elbow {method|plot|rule} {and|to} {look for|find"
            "|pick} {where|the point where|the k at which} the {curve|line|graph} {flattens|bends"
            "|levels off|stops dropping fast}.",
            "{A better way|The usual approach|What I would do} is to {look for|find|search for} "
            "{an elbow|a bend|a knee} in the {plot|curve|graph}{|, around 10|, maybe near 12}.",
            "{Here|In our plot|Unfortunately} {there is no|I see no|we do not get a} {clear|sharp"
            "|obvious} {elbow|bend}, so {I would|we could} {try several values|pick 12|guess}.",
        ],
        [
            "{I could also|We can also|Another option is to|One might} {use|check|compute} the "
            "{silhouette score|silhouette|gap statistic} {for each k|to compare|as well|}.",
            "{Then|After that|Finally|Also} I would {look at|inspect|plot|check} the {centres"
            "|clusters|centroids} {to see if|and ask whether} they {make sense|are meaningful"
            "|look different|repeat}.",
        ],
    ],
}
_SLIPS = [
    "X[0]",
    "5",
    "k",
    "mean",
    "None",
    "labels",
    "0.1",
    "digits",
    "'all'",
    "len(X)",
    "3",
    "sum",
]
_SYNONYMS = ["indeed", "quite", "rather", "really", "clearly", "actually", "mainly"]

DISGUISES = ("file", "pasted", "renamed", "reworded", "one answer", "code only", "blanks only")


@dataclass(frozen=True)
class Work:
    """One made-up student's answers. Their own names stand in the code as `$name`."""

    code: dict[str, str]  # by grade id
    prose: dict[str, str]
    names: dict[str, str]
    blanks: dict[Gap, str]  # those that are not the solution
    added: dict[str, str] = field(default_factory=dict)  # by the cell's id

    def named(self, code: str) -> str:
        return _NAME.sub(lambda found: self.names[found[1]], code)


def _pick(options: list[str], chance: Random) -> str:
    return chance.choices(options, [1 / place for place in range(1, len(options) + 1)])[0]


def _written(options: list[str], chance: Random) -> str:
    return _CHOICE.sub(lambda found: _pick(found[1].split("|"), chance), _pick(options, chance))


def _commented(code: str, chance: Random, rate: float) -> str:
    lines = []
    for line in code.split("\n"):
        if chance.random() < rate:
            indent = line[: len(line) - len(line.lstrip())]
            lines.append(f"{indent}# {_written(_COMMENTS, chance)}")
        lines.append(line)
    return "\n".join(lines)


def honest(master: Master, chance: Random) -> Work:
    rate = chance.choice([0, 0, 0.1, 0.3])
    code = {key: _commented(_written(plans, chance), chance, rate) for key, plans in _CODE.items()}
    prose = {
        key: " ".join(_written(ways, chance) for ways in points if chance.random() < 0.85)
        for key, points in _PROSE.items()
    }
    blanks = {}
    for gap in (gap for slot in master.answers for gap in slot.cloze.gaps if gap.is_blank):
        if chance.random() < 0.15:
            blanks[gap] = chance.choice(gap.known).text
        elif chance.random() < 0.02:
            blanks[gap] = _pick(_SLIPS, chance)
    cells = range(chance.choice([0, 0, 0, 1, 2, 4]))
    added = {_new_id(chance): _written(_SCRATCH, chance) for _ in cells}
    names = {key: _pick(options.split(), chance) for key, options in _NAMES.items()}
    return Work(code, prose, names, blanks, added)


def _new_id(chance: Random) -> str:
    return f"{chance.getrandbits(32):08x}"


def copied(source: Work, own: Work, disguise: str, chance: Random) -> Work:
    """`own` is what the copier would have written. Each disguise hides more than the last."""
    bare = {key: re.sub(r" *#.*\n", "", code) for key, code in source.code.items()}
    renamed = replace(source, code=bare, names=own.names, added=own.added)
    match disguise:
        case "file":
            return source
        case "pasted":
            return replace(source, added=own.added)
        case "renamed":
            return renamed
        case "reworded":
            prose = {key: _reworded(text, chance) for key, text in source.prose.items()}
            return replace(renamed, prose=prose)
        case "one answer":
            return replace(own, prose=own.prose | {"elbow_written": source.prose["elbow_written"]})
        case "code only":
            return replace(own, code=bare)
        case _:
            return replace(own, blanks=source.blanks)


def _reworded(text: str, chance: Random) -> str:
    """One word in six is replaced, and the sentences are shuffled."""
    words = [chance.choice(_SYNONYMS) if chance.random() < 1 / 6 else w for w in text.split()]
    sentences = " ".join(words).split(". ")
    chance.shuffle(sentences)
    return ". ".join(sentences)
