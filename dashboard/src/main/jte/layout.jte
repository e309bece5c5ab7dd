@import gg.jte.Content
@param Frame frame
@param String title
@param String tab = ""
@param Content content
<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Soloist</title>
  <link rel="icon" href="${Assets.link("icon.svg")}">
  <link rel="stylesheet" href="${Assets.link("dashboard.css")}">
  <script src="${Assets.link("dashboard.js")}"></script>
</head>
<body>
@template.symbols()
<a class="skip" href="#page">Skip to the content</a>
<header class="top">
  <div class="wrap">
    <a class="brand" href="./"><img src="${Assets.link("icon.svg")}" alt="" width="26" height="26">Soloist</a>
    <nav aria-label="Sections">
      <a href="./" aria-current="${tab.equals("jobs") ? "page" : null}">Jobs</a>
      <a href="locks" aria-current="${tab.equals("locks") ? "page" : null}">Locks</a>
      <a href="replicas" aria-current="${tab.equals("replicas") ? "page" : null}">Replicas</a>
    </nav>
    <div class="settings" hidden>
      <button type="button" id="live" title="Stop or start the live updates">Live</button>
      <button type="button" id="zone" title="Show times in your zone or in UTC">UTC</button>
      <button type="button" id="theme" aria-label="Switch between light and dark" title="Switch between light and dark">@template.icon(name = "theme")</button>
    </div>
  </div>
</header>
<div id="outage" role="alert" hidden></div>
<main id="page" class="wrap" tabindex="-1">
${content}
</main>
<footer class="wrap">
  <span>Store <code class="text">${frame.store()}</code></span>
  @if(frame.user() != null)<span>Signed in as <b class="text">${frame.user()}</b></span>@endif
  @if(!frame.canAct())<span><b>Read-only.</b> ${frame.readOnly().get()}</span>@endif
</footer>
<dialog id="dialog" aria-labelledby="panel-title"></dialog>
<div id="toast" role="status"></div>
</body>
</html>
