from datetime import date


def dated_memo(step):
    today = step.call("clock", lambda: date.today().isoformat(), source="external_oracle")
    quotes = [result["citations"][0]["quote"] for result in step.inputs["terms"]["results"]]
    return {"title": step.params["title"], "date": today, "quotes": quotes}
