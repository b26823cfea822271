@param String title
@param java.util.List<String> items
@param String kind
@if(!items.isEmpty())
<h2>${title}</h2>
<ul>
  @for(String item : items)
  <li class="${kind}">${item}</li>
  @endfor
</ul>
@endif
