// Extras only: the page works without them.
const form = document.getElementById("item");
let renewedAt = Date.now();

form.addEventListener("paste", () => {
  form.elements.pasted.value = "yes";
});

// Someone who types slowly should not have to ask for more time.
async function renew() {
  if (Date.now() - renewedAt < (form.dataset.leaseSeconds * 1000) / 3) return;
  renewedAt = Date.now();
  const body = new URLSearchParams({ action: "extend", item: form.elements.namedItem("item").value });
  const response = await fetch(location.href, { method: "POST", body, redirect: "manual" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // If it has gone, they learn so now, before they spend more effort on it.
  const warning = page.querySelector("#gone .notice");
  if (warning && document.getElementById("more-time")) {
    document.getElementById("more-time").remove();
    document.getElementById("gone").append(warning);
    warning.scrollIntoView({ block: "nearest" });
  }
}
form.addEventListener("input", () => renew().catch(() => {}));

// A refused answer leaves a POST in the history, and going back to it would show the browser's error page.
history.replaceState(null, "", location.href);
