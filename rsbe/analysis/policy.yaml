# The built-in policy rules. docs/investigate.md describes the keys.
reward:
  reason: says that a reward was given or offered for a review
  patterns:
    # "free in exchange for my honest review"
    - '\b(?:in (?:exchange|return|trade)|as (?:a )?(?:reward|payment)) (?:for|of) (?:\S+ ){0,6}?(?:reviews?|ratings?|opinions?|feedback|stars)\b'
    # "received this free to review", "given a discount for an honest review"
    - '\b(?:receiv|got|given|gave|sent|provid|suppli|offer|gift|purchas|bought)\w* (?:\S+ ){0,12}?(?:free|discount\w*|complimentary|no (?:cost|charge)|reduced price|sample)\b,? (?:\S+ ){0,8}?(?:to (?:\w+ (?:\w+ )?and )?review\b|in consideration (?:of|for) (?:\w+ ){0,3}?review|for (?:\w+ and )?review\b|for (?:an?|my|our|the purpose of) (?:\w+,? ){0,4}?review)'
    - '\b(?:was|were|been) (?:sent|given|provided(?: with)?) (?:\S+ ){1,6}?(?:to|for) (?:\w+ and )?review\b'
    - '\b(?:sample|product|item|copy) (?:was )?(?:provided|supplied|received|sent) (?:free )?for review\b'
    # "they offered me a gift card to change my review"
    - '\b(?:offer|promis|paid|pays|paying|brib|giv|gave|sent|send|get|got|receiv)\w* (?:\S+ ){0,5}?(?:gift ?cards?|vouchers?|refunds?|coupons?|money|cash(?:back)?|discounts?|credits?|rebates?|[$£€]\d\S*|\d+ ?% off|\d+ dollars|free \w+) (?:\S+ ){0,4}?(?:(?:to|if (?:I|you|we|they)(?: would)?|for) (?:leav|left|writ|wrote|post|giv|gave|chang|remov|delet|tak|took|updat)\w* |for (?:an?|my|your|this) )(?:\S+ ){0,4}?(?:reviews?|(?:5|five)[- ]stars?)\b'
    - '\b(?:was|got|am|been|being|were|''m) (?:paid|compensated|bribed|reimbursed|rewarded) (?:\S+ ){0,3}?(?:to (?:write|leave|post|give) (?:\S+ ){0,4}?(?:review|stars)|for (?:writing |leaving )?(?:this|my|a) (?:\S+ ){0,2}?review)'
    - '\b(?:paid|bribed) (?:me|us) (?:\S+ ){0,2}?(?:to (?:write|leave|post|give)|for) (?:\S+ ){0,4}?(?:review|stars)'
    - '\b(?:this|my) review (?:was|is) (?:sponsored|incentivi[sz]ed|collected as part of a promotion)'
  unless:
    - '(?:\b(?:not|never|nor|neither|nobody|no one|without|[dw]\w{2,4}nt)|n[''’]t)\b (?:\w+ ){0,2}?(?:receiv|get|got|given|gave|sent|provid|offer|paid|pay(?:ing)? (?:me|us|you|people)|compensat|sponsor)'
    - '\b(?:no (?:compensation|payment|discount|incentive|free)|nothing in (?:exchange|return)|full price|own money|unlike)'
    - '\bwish\w* (?:that )?(?:I|we|they|someone|somebody)\b'
    - '\b(?:other|these|those|many|most|some|all(?: the)?|positive) (?:\S+ )?review(?:er)?s\b.{0,60}\b(?:free|discount|exchange)'
link:
  reason: carries a link
  is_contact: true
  patterns:
    - '(?:https?://|\bwww\.)[a-z0-9-]+(?:\.[a-z0-9-]+)+[^\s<>"'')\]]*'
    - '\b[a-z0-9-]{1,40}\.(?:com|net|org|ly|me|co|io|gg|shop|xyz|info|biz|ru|cn|gl)/[\w-]{3,}[^\s<>"'')\]]*'
    - '\b(?:visit|go to|check out|order (?:at|from)|cheaper (?:at|on)) (?P<found>[a-z0-9-]{4,40}(?:\.| ?[(\[]dot[)\]] ?| dot )(?:com|net|org|io|shop|store|xyz|biz|example))\b'
  unless:
    # Links to the review sites themselves, which they often insert.
    - '\b(?:(?:amazon|yelp|tripadvisor|booking|airbnb|etsy|steampowered|steamcommunity|wikipedia|images-amazon)\.|amzn\.)'
handle:
  reason: carries a messaging handle or an e-mail address
  is_contact: true
  patterns:
    - '\b(?:whats ?app|telegram|wechat|viber|signal|snapchat|kik|discord|instagram|insta|skype|dm|message|msg)\b(?: (?:me|us|him|her|them|on|at|is|id|via))*:? ?(?P<found>@\w[\w.]{2,}\w)'
    - '\b(?:whats ?app|telegram|wechat|viber|snapchat|kik|discord|skype)(?: (?:id|handle|name))? ?(?::|(?:me|us) (?:at|on)|id) ?(?P<found>[a-z]\w*[\d_]\w*)'
    # A number on such an app is no maker's helpline, whatever the sentence calls it.
    - '\b(?:whats ?app|telegram|wechat|viber)(?: (?:me|us|him|her|them|on|at|is|via|number|no))*[ :.(-]{0,3}(?P<found>\+\d[\d ().-]{6,18}\d|\d{10,15})\b'
    - '(?P<found>@\w[\w.]{2,}\w) on (?:whats ?app|telegram|wechat|snapchat|kik|discord|instagram|insta)\b'
    - '\b[\w.+-]{2,}@[a-z0-9-]{2,}(?:\.[a-z0-9-]+)*\.(?:com|net|org|io|me|ru|cn|in|uk|de|example)\b'
phone:
  reason: carries a phone number
  is_contact: true
  is_phone_number: true
  patterns:
    - '(?:\+ ?|\(|\b)\d[\d ().-]{6,18}\d\b'
  unless:
    # The maker's helpline, which an unhappy customer passes on.
    - '\b(?:called|contacted|(?:customer|tech\w*) (?:service|support|care)|(?:set up|for) service|help ?line|hot ?line|manufacturer|warranty|recall)\b'
