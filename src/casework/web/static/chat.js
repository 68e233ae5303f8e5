// Enter sends a message, and the chosen files are named beside their button.

document.querySelector("#compose textarea")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  event.preventDefault();
  if (event.target.value.trim()) event.target.form.requestSubmit();
});

const files = document.querySelector("#compose [type=file]");
files?.addEventListener("change", () => {
  document.getElementById("attached").textContent = [...files.files].map((file) => file.name).join(", ");
});
