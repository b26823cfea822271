@import colltune.report.ProfileText
@param colltune.report.ProfilePage page
@template.layout(title = "colltune: profile " + page.file(), body = @`
<p class="kicker value">colltune profile ${page.file().toString()}</p>
<h1>${page.headline()}</h1>
<p class="lead">${ProfileText.job(page.profile())}.</p>
@if(!page.profile().calls().isEmpty())
<div class="figures">
  @for(var figure : page.figures().entrySet())
  <div><b>${figure.getValue()}</b>${figure.getKey()}</div>
  @endfor
</div>
<ul>
  @for(String line : page.findings())
  <li>${line}</li>
  @endfor
</ul>
@if(ProfileText.isWorthTuning(page.profile()))
@template.deploy(label = "To tune for it, on the job's hosts", line = page.next())
@endif
<h2>Where the time goes</h2>
<p class="hint">A time is the mean over all ranks. A size is one rank's block.</p>
@template.table(label = "Calls by time", rows = page.rows())
@endif
`)
