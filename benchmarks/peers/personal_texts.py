"""Synthetic English texts with personal data: model-written templates, filled in by Faker.

Train, dev and test share no template.

  .venv-peers/bin/python -m benchmarks.peers.personal_texts FOLDER
"""

import json
import random
import re
import sys
from pathlib import Path

from faker import Faker

TEMPLATES = """\
Hello, my name is {PERSON} and I cannot log in to my account.
Please send the replacement to {STREET}, {CITY}.
You can reach me on {PHONE} after six, or write to {EMAIL}.
{PERSON} from {COMPANY} called about the overdue invoice.
The refund should go to {IBAN}, which is in the name of {PERSON}.
We saw five failed logins from {IP} last night.
Her social security number is {SSN}.
I moved from {CITY} to {CITY} and need to update my details.
Thanks for your patience. Kind regards, {PERSON}
{FIRST} said that the printer on the second floor is jammed again.
Could you add {EMAIL} to the mailing list?
Our contract with {COMPANY} ends on {DATE}.
The meeting was moved to the large room, so bring 12 copies.
Nobody answered at {PHONE}, so we left a message for {FIRST}.
My daughter {FIRST} used my card {CARD} without asking.
Restart the router and wait until the light turns green.
Is there a branch near {STREET} in {CITY}?
I have worked at {COMPANY} for 7 years as an accountant.
Dr {LAST} wants to see the results before the next visit.
Transfer 250 euros to account {IBAN} by the end of the week.
The form lists {SSN} as the taxpayer number of {PERSON}.
The battery lasts about 3 hours, which is far too little.
Forward the receipt to {EMAIL} and copy {FIRST} in.
Signed by {PERSON} on behalf of {COMPANY}.
Emergency contact: {PERSON}, {PHONE}.
We met {FIRST} and {FIRST} at a conference in {CITY}.
The lease for {STREET} was renewed on {DATE}.
I lost my wallet in {CITY}; please block {CARD}.
Attached is the report that {COMPANY} asked for.
Your password expires soon. Choose a new one in Settings.
The claim was filed by {PERSON} of {STREET}, {CITY}.
Text {PHONE} when the driver is outside.
Interview notes: {PERSON} has led a team of 9 at {COMPANY}.
Payments from {IBAN} have bounced since {DATE}.
Ask {LAST} whether the budget was approved.
Someone at {IP} changed my address to {EMAIL}.
Good morning {FIRST}, here are the minutes from the call.
Applicant {PERSON} (SSN {SSN}) passed the check.
The price went up by 15 percent, and nobody told us.
I am writing for my father, {PERSON}, who lives in {CITY}.
The card ending was wrong; the full number is {CARD}.
Unsubscribe {EMAIL} at once, please.
{PERSON} resigned on {DATE} and now runs {COMPANY}.
If the line is busy, try {PHONE} and ask for Ms {LAST}.
The witness told {PERSON} that she had seen the van near {STREET}.
Our records show a date of birth of {DATE} for {PERSON}.
Nothing in the manual explains how to export a table.
Salary for {PERSON} goes to {IBAN} from now on.
Cheers, and say hello to {FIRST} for me!
New address: {STREET}, {CITY}. New phone: {PHONE}.
Both {PERSON} and {PERSON} must sign page 2.
He gave {SSN} and {EMAIL} as proof of identity.
The booking under {LAST} was paid with {CARD}.
Since {DATE}, {COMPANY} has had an office in {CITY}.
It worked after I cleared the cache. Thank you!
My landlord, {PERSON}, can be called on {PHONE}.
Ship 20 boxes to {COMPANY}, {STREET}.
The accident happened outside {CITY} on {DATE}.
Invoices are sent monthly and are due within 30 days.
Please tell {PERSON} that the tests came back clear.""".splitlines()
TEST_TEMPLATES = """\
Our neighbour {FIRST} signed for the package while we were away.
{LAST} handles refunds, so the ticket went to that desk.
After {DATE} please use {EMAIL} instead of the old mailbox.
The nurse rang {PHONE} twice and got no reply from {PERSON}.
Direct debit from {IBAN} was set up by {COMPANY}.
A login from {IP} in {CITY} triggered the alert.
We could not verify {CARD}; is it still valid?
Keys for {STREET} are with the caretaker, {PERSON}.
The update broke Dark Mode on my tablet.
Identity confirmed with SSN {SSN} at the front desk.
Yesterday {PERSON} left {COMPANY} for a job in {CITY}.
Is it possible to pause the subscription for 2 months?
Minutes taken by {FIRST}; apologies from Ms {LAST}.
The tenant at {STREET} reported a leak on {DATE}.
I would rather be contacted by mail ({EMAIL}) than on {PHONE}.
Her brother {PERSON} drove her to the clinic in {CITY}.
All 3 attachments were too large to open.
{COMPANY} disputes the amount that {PERSON} quoted.
Sorry {FIRST}, the Friday slot is taken.
Next of kin is {PERSON}, born {DATE}.""".splitlines()

_DATES = ("%B %d, %Y", "%d %B %Y", "%m/%d/%Y", "%Y-%m-%d")


def fillers(fake):
    return {
        "PERSON": lambda: f"{fake.first_name()} {fake.last_name()}",
        "FIRST": fake.first_name,
        "LAST": fake.last_name,
        "CITY": fake.city,
        "STREET": lambda: fake.street_address().replace("\n", ", "),
        "COMPANY": fake.company,
        "DATE": lambda: fake.date(fake.random_element(_DATES), end_datetime=1_700_000_000),
        "EMAIL": fake.email,
        "PHONE": fake.phone_number,
        "CARD": fake.credit_card_number,
        "IBAN": fake.iban,
        "IP": fake.ipv4,
        "SSN": fake["en_US"].ssn,
    }


def record(template, fill):
    text, spans = "", []
    for number, part in enumerate(re.split("[{}]", template)):
        if number % 2:
            label, part = "PERSON" if part in ("FIRST", "LAST") else part, fill[part]()
            spans.append([len(text), len(text + part), label])
        text += part
    return json.dumps({"text": text, "label": spans})


def main(folder):
    Faker.seed(0)
    fill, draw = fillers(Faker(["en_US", "en_GB", "en_IN"])), random.Random(0)
    train = [each for number, each in enumerate(TEMPLATES) if number % 3 != 1]
    splits = {"train": train, "dev": TEMPLATES[1::3], "test": TEST_TEMPLATES}
    folder.mkdir(parents=True, exist_ok=True)
    for name, templates in splits.items():
        lines = (record(" ".join(draw.sample(templates, 2)), fill) for _ in range(600))
        (folder / f"{name}.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
