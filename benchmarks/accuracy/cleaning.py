"""What cleaning wins on tickets dressed as e-mails, and what it costs on plain texts."""

import html
import random

import sortal
from benchmarks import sets
from benchmarks.results import publish

PLAIN = ["banking77", "agnews", "yahoo", "20news", "dbpedia", "yelp", "amazon", "sst2", "clinc150"]
# All of this is model-written.
GREETINGS = ["Hi team,", "Hello,", "Dear support,", "Good morning,"]
SIGNATURES = [
    "Kind regards,\nThe accounts office\nExample Freight Ltd | Logistics and warehousing",
    "Thanks,\nFront desk\nExample Dental Practice, open Monday to Friday",
    "Sent from my phone, so please excuse any typos",
]
DISCLAIMER = (
    "This message is confidential and is meant only for its addressee. "
    "If it reached you by mistake, please delete it and tell the sender."
)
QUOTED = "Thank you for writing to us about order {}.\nAn agent will look at your request soon."


def dressed(text, number, as_html):
    pick = random.Random(number).choice
    parts = [pick(GREETINGS), text, pick(SIGNATURES), pick([DISCLAIMER, ""])]
    intro, quoted = f"On {number % 28 + 1} May 2025, Support wrote:", QUOTED.format(number)
    if not as_html:
        return "\n\n".join([*parts, intro + "".join(f"\n> {x}" for x in quoted.split("\n"))])
    body = "".join(f"<p>{html.escape(part)}</p>" for part in parts).replace("\n", "<br>")
    reply = f"<div>{intro}</div><blockquote>{quoted}</blockquote>"
    return f"<html><head><style>p {{margin: 0}}</style></head><body>{body}{reply}</body></html>"


def row(title, data, texts):
    cleaned, raw = (
        sortal.classify(texts, data.labels, clean=clean, teacher="none") for clean in (True, False)
    )
    return {"texts": title, "cleaned": data.score(cleaned), "`--no-clean`": data.score(raw)}


def main():
    folder = sets.data_folder(__doc__)
    bank, table = sets.load(folder, "banking77"), []
    for title, as_html in (("banking77 as e-mails", False), ("banking77 as HTML e-mails", True)):
        table.append(row(title, bank, [dressed(t, n, as_html) for n, t in enumerate(bank.texts)]))
    table += [row(data.name, data, data.texts) for data in (sets.load(folder, n) for n in PLAIN)]
    publish("cleaning", table)


if __name__ == "__main__":
    main()
