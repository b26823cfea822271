@import colltune.model.Texts
@import colltune.report.SitePage
@param SitePage page
@template.layout(title = "colltune: " + page.site(), body = @`
<p class="kicker value">colltune site ${page.site().toString()}</p>
<h1>Release ${page.release()} is current, with ${Texts.count(page.rules(), "rule")}</h1>
<pre class="deploy">${page.deploy()}</pre>
<p class="hint">Vertical lines mark the nights that changed the release.</p>
<div class="grid">
  @for(var chart : page.charts())
  <section>@template.chart(chart = chart)</section>
  @endfor
</div>
<h2>History</h2>
<div class="scroll">
  <table class="history">
    <tr><th>time</th><th>event</th><th>release</th><th>why</th></tr>
    @for(var event : page.events())
    <tr>
      <td class="sizes">@if(page.hasReport().test(event.run()))<a href="runs/${event.run()}/report.html">${event.time()}</a>@else${event.time()}@endif</td>
      <td class="${event.kind().toString()}">${event.kind().toString()}</td>
      <td class="sizes">${SitePage.change(event)}</td>
      <td>${event.reason()}@for(String drift : event.drift())<br><b>Drift:</b> ${drift}@endfor</td>
    </tr>
    @endfor
  </table>
</div>
`)
