@param Frame frame
@param Frame.Message page
@template.layout(frame = frame, title = page.title(), content = @`
  <section class="card empty" id="message" data-final="${page.status() < 500}">
    <span class="emblem ${page.status() >= 500 ? "failed" : "retired"}">@template.icon(name = page.status() == 404 ? "search" : "unfinished")</span>
    <h1>${page.title()}</h1>
    <p class="text">${page.text()}</p>
    @if(!page.detail().isEmpty())<pre class="text">${page.detail()}</pre>@endif
    @if(page.status() != 503)<p><a href="./">Show all jobs</a></p>@endif
  </section>
`)
