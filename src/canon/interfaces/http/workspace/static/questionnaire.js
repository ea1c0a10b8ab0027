// Getting a questionnaire back with the answers in it. The person first sees what to check, which the file does not say.
import { dialog, h } from "./dom.js";
import { download, get, send } from "./server.js";
import { counted, figure } from "./words.js";

/** `file` stands in for the one that was uploaded with the review. */
export async function returnQuestionnaire(view, file) {
  const { name, column } = file ?? view.run.questionnaire;
  const options = { query: { column }, body: file ?? (await get(`workspace/runs/${view.id}/questionnaire`, {}, view.signal)) };
  const { questions, answered, not_reviewed, doubts } = await send(`api/v1/runs/${view.id}/questionnaire/doubts`, options);
  const body = [
    h("p", `${figure(answered)} of ${counted(questions, "question")} ${answered === 1 ? "is" : "are"} answered. `, not_reviewed > 0 && h("span.caution", `Nobody has reviewed ${figure(not_reviewed)} of the answers.`)),
    doubts.length > 0 && [h("p.note", "Only you see this list. It is not in the file."), h("ol.history", { tabindex: 0 }, doubts.map(doubt))],
  ];
  const submit = () => download(`api/v1/runs/${view.id}/questionnaire`, name.replace(/(\.\w+)$/, " (answered)$1"), options);
  await dialog({ title: "Before you send it", body, action: "Download", submit, kind: "wide" });
}

const doubt = ({ place, question, why }) => h("li", h("p", h("span.note", `${place[0].toUpperCase()}${place.slice(1)} `), h("strong", h("bdi", question))), h("p", h("bdi", why)));
