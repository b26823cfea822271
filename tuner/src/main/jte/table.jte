@import java.util.List
@param String label
@param List<List<String>> rows
<div class="scroll" tabindex="0" role="region" aria-label="${label}">
<table class="lined">
  <tr>@for(String cell : rows.getFirst())<th scope="col">${cell}</th>@endfor</tr>
  @for(var row : rows.subList(1, rows.size()))
  <tr>@for(String cell : row)<td>${cell}</td>@endfor</tr>
  @endfor
</table>
</div>
