def rates(step):
    rate = step.call("rate", lambda: 1.25, source="external_oracle")
    table = step.artifact("table", f"EUR,{rate}", scope="audit")
    step.artifact("draft", "Not kept.", scope="ephemeral", parents=[table])
    return {"rate": rate, "table": table}


def broken(step):
    raise ValueError("The ledger is closed.")
