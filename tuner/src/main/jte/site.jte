@import colltune.model.Texts
@import colltune.report.RuleText
@import colltune.report.SitePage
@param SitePage page
@template.layout(title = "colltune: site " + page.site(), body = @`
<p class="kicker value">colltune site ${page.site().toString()}</p>
<h1>Release ${page.release()} is current</h1>
@for(String alert : page.alerts())
<p class="notice">${alert}</p>
@endfor
<ul>
  @for(String line : page.live().reach())
  <li>${line}</li>
  @endfor
  @for(String line : page.ages(false))
  <li>${line}</li>
  @endfor
  @for(String name : page.partitions())
  <li>Other hardware has a site of its own: <a href="partitions/${name}/index.html">${name}</a></li>
  @endfor
</ul>
@if(page.live().gainsFromTheGuard())
@template.deploy(label = colltune.report.DeployLines.RECOMMENDED, line = page.deploy("current", true))
@endif
@template.deploy(label = "To give a job the set that fits it", line = page.deploy("current", false))
@if(page.candidate().isPresent())
!{var candidate = page.candidate().get();}
<h2>Candidate ${candidate.release()} waits for approval</h2>
<details open="${candidate.changes().size() <= RuleText.MOST_LINES}">
  <summary>${Texts.count(candidate.changes().size(), "change")}</summary>
  <ul>
    @for(String change : candidate.changes())
    <li>${change}</li>
    @endfor
  </ul>
</details>
@template.deploy(label = "To try it in a job", line = page.deploy("candidate", candidate.gainsFromTheGuard()))
@template.deploy(label = "To make it current", line = page.promote(candidate))
@endif
@template.liveRules(title = "Rules of the top-level set", rules = page.live().rules())
@template.liveRules(title = "Rules that the guarded set adds", rules = page.live().guardedRules())
@if(!page.charts().isEmpty())
<p class="hint">Vertical lines mark the nights that changed the release.</p>
@endif
<div class="grid">
  @for(var chart : page.charts())
  <section>@template.chart(chart = chart)</section>
  @endfor
</div>
<h2>History</h2>
<table class="history">
  <tr><th>time</th><th>event</th><th>release</th><th>why</th></tr>
  @for(var row : page.rows())
  !{var event = row.event();}
  <tr>
    <td class="sizes">@if(page.hasReport().test(event.run()))<a href="runs/${event.run()}/report.html">${event.time()}</a>@else${event.time()}@endif</td>
    <td class="${event.kind().toString()}">${event.kind().toString().replace('_', ' ')}</td>
    <td class="sizes">${SitePage.change(event)}</td>
    <td class="value">${event.reason()}@if(row.alike() > 0), as on the ${Texts.count(row.alike(), "night")} before@endif
      @for(String drift : event.drift())<br><b>Drift:</b> ${drift}@endfor
      @for(String host : event.slowHosts())<br><b>Slow host:</b> ${host}@endfor</td>
  </tr>
  @endfor
</table>
`)
